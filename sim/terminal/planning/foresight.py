"""Imagine how a shift might go on, from nothing but its state."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.chance import mix
from sim.terminal.engine.agenda import book, cancel, clear, copy_agenda
from sim.terminal.engine.metrics import LATE_WEIGHT
from sim.terminal.engine.model import VIA, Terminal, has_pauses, service_time
from sim.terminal.engine.pauses import done_s, paused_s
from sim.terminal.engine.simulator import World, advance, book_arrival, dispatch, yard_moves_left
from sim.terminal.engine.state import (
    AWAY,
    NONE,
    State,
    copy_state,
    last_vessel,
    queue_length,
    remaining,
)
from sim.terminal.engine.traffic import open_gate
from sim.terminal.episodes import choose
from sim.terminal.policies.weighted import IN_TURN
from sim.terminal.service_times import SHORTEST_SHARE

FLEET_SHARE = 0.85  # how far the end estimate trusts the trucks' free times over the cranes'
_NORMAL = np.array([NormalDist().inv_cdf((n + 0.5) / 256) for n in range(256)])
_REDRAWS = 8
_OVERDUE_SHARE = 0.05  # of a service, still to go when it has outlasted every draw
_WARM_S = 900.0  # outside trucks are imagined from so long ago


class Guess(NamedTuple):
    """A made-up future. A service takes the same time in it whatever is decided meanwhile."""

    seed: int
    pace: float
    noise: float  # 0 for expected times; its sign flips every draw


@inner_kernel
def guess(state: State, seed: int, noise: float) -> Guess:
    clock = state.clock[0]
    return Guess(seed, clock.pace, noise * np.sqrt(clock.scatter))


@service_time.register(Guess)
@inner_kernel
def _guessed_time(future: Guess, node: Any, job: int, leg: int, now_s: float) -> float:
    if not future.noise:
        return node.service_s * future.pace
    key = -2 - job if leg == VIA else 2 * job + leg
    deviation = future.noise * node.spread * _NORMAL[mix(future.seed, key) & 255]
    return node.service_s * max(SHORTEST_SHARE * future.pace, future.pace + deviation)


@kernel(allocates=False, forceinline=False)
def imagine(terminal: Terminal, state: State, future: Guess, world: World) -> None:
    """Set `world` to the state, with guessed ends for the services under way."""
    copy_state(state, world.state)
    clear(world.agenda)
    now_s = state.clock[0].now_s
    world.agenda.traffic[0].seed = future.seed
    for node in range(len(world.agenda.outside)):
        open_gate(terminal, world.agenda, node, max(state.stations[node].since_s, now_s - _WARM_S))
    for truck_id, truck in enumerate(state.trucks):
        if truck.job == AWAY:
            continue
        if truck.job == NONE:
            book(world.agenda, truck_id, now_s, True)
        elif truck.serving:
            station = state.stations[truck.node]
            started_s = station.since_s + station.gantry_s
            length_s = _time_under_way(terminal, future, truck, now_s - started_s)
            book(world.agenda, truck_id, started_s + length_s, False)
        else:
            book_arrival(terminal, world, truck_id)  # those who wait arrive again, in their order


@inner_kernel
def _time_under_way(terminal: Terminal, future: Guess, truck: Any, elapsed_s: float) -> float:
    """A draw of the service's length, given that it has already lasted this long."""
    node = terminal.nodes[truck.node]
    for redraw in range(_REDRAWS):
        other = Guess(future.seed + redraw, future.pace, future.noise)
        length_s = _guessed_time(other, node, truck.job, truck.leg, 0.0)
        if length_s > elapsed_s:
            return length_s
    return elapsed_s + _OVERDUE_SHARE * node.service_s


@inner_kernel
def copy_world(source: World, target: World) -> None:
    copy_state(source.state, target.state)
    copy_agenda(source.agenda, target.agenda)


class Reckoning(NamedTuple):
    makespan_weight: float
    pace: float  # this and the next are the real state's, so that they add no noise
    driving_s: float


class Judge(NamedTuple):
    """How an imagined shift is carried on, and what it is then thought to cost."""

    rule: Any  # compiled
    horizon: int  # dispatches
    reckoning: Reckoning


def new_judge(state: State, horizon: int, makespan_weight: float, rule: Any = IN_TURN) -> Judge:
    pace, driving_s = state.clock[0]["pace"], state.clock[0]["driving_s"]
    return Judge(rule, horizon, Reckoning(makespan_weight, pace, driving_s))


# LLVM goes over all that a kernel calls once more. With a network for the rule that takes long, so
# the kernels that pass one on are pasted into their callers.
@kernel(allocates=False, inline="always")
def add_rollouts(
    judge: Judge,
    terminal: Terminal,
    state: State,
    worlds: tuple[World, World],
    candidates: np.ndarray,
    futures: tuple[int, int],
    totals_s: np.ndarray,
) -> None:
    """Over a range of futures, in mirrored pairs: what is slow in one is quick in the other."""
    seed, (start, world) = mix(state.clock[0].seed, state.clock[0].dispatched), worlds
    for number in range(futures[0], futures[1]):
        future = guess(state, mix(seed, number // 2), -1.0 if number % 2 else 1.0)
        imagine(terminal, state, future, start)
        for candidate in candidates:
            copy_world(start, world)
            dispatch(terminal, world, candidate)
            totals_s[candidate] += cost_ahead_s(judge, terminal, future, world)


@kernel(allocates=False, inline="always")
def cost_ahead_s(judge: Judge, terminal: Terminal, future: Any, world: World) -> float:
    """Carry on to the horizon, let the trucks finish their jobs, and estimate the rest.

    The result is the sum of the cranes' finishing times, less their pauses, plus the vessels'
    term. It differs from the cost in `metrics` by a sum of service times that no decision changes.
    """
    for _ in range(judge.horizon):
        if not advance(terminal, future, world):
            break
        dispatch(terminal, world, choose(judge.rule, terminal, world.state))
    return _estimate_s(judge.reckoning, terminal, future, world)


@kernel(allocates=False)
def _estimate_s(reckoning: Reckoning, terminal: Terminal, future: Any, world: World) -> float:
    state, clock = world.state, world.state.clock[0]
    horizon_s = clock.now_s
    fleet_free_s = drain(terminal, future, world)
    total_s, last_s, fleet_done_s, working = 0.0, clock.now_s, fleet_free_s, 0
    for crane in range(len(state.cranes)):
        node, left = terminal.nodes[crane], remaining(terminal, state, crane)
        finish_s, service_s = state.stations[crane].since_s, reckoning.pace * node.service_s
        if left:
            resumes_s = max(finish_s, horizon_s)
            soonest_s = resumes_s + left * service_s
            if has_pauses(terminal):
                soonest_s = done_s(terminal.pauses, node, resumes_s, left * service_s)
            last_s = max(last_s, soonest_s)
            if len(state.berths):
                berth = state.berths[last_vessel(terminal, crane)]
                berth.finish_s = max(berth.finish_s, soonest_s)
            fleet_done_s += left * (2 * service_s + reckoning.driving_s) / terminal.trucks
            # More work needs both the crane and the fleet to be free for it.
            finish_s = resumes_s + FLEET_SHARE * (fleet_free_s - resumes_s)
        if has_pauses(terminal):
            finish_s -= paused_s(terminal.pauses, node, 0.0, finish_s)
        total_s += finish_s + left * service_s
        working += queue_length(terminal, crane) > 0
    if not len(state.berths):
        return total_s + reckoning.makespan_weight * working * max(last_s, fleet_done_s)
    for index, berth in enumerate(state.berths):
        finish_s = berth.finish_s + max(0.0, fleet_done_s - last_s)
        late_s = max(0.0, finish_s - terminal.vessels[index].deadline_s)
        share = working / len(state.berths)
        total_s += share * (reckoning.makespan_weight * finish_s + LATE_WEIGHT * late_s)
    return total_s


@kernel(allocates=False)
def drain(terminal: Terminal, future: Any, world: World) -> float:
    """Dispatch no more, and return the mean time at which the trucks fall idle."""
    clock, total_s, trucks = world.state.clock[0], 0.0, 0
    clock.yard_moves += yard_moves_left(terminal, world.state)
    while advance(terminal, future, world):
        total_s, trucks = total_s + clock.now_s, trucks + 1
        cancel(world.agenda, clock.truck)
    return total_s / trucks if trucks else 0.0
