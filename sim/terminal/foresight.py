"""Imagine how a shift might go on, from nothing but its state."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.chance import mix
from sim.terminal.agenda import book, cancel, clear, copy_agenda
from sim.terminal.engine import World, advance, book_arrival, dispatch
from sim.terminal.model import Terminal, service_time
from sim.terminal.policies.weighted import LEAST_WAIT, choose_weighted
from sim.terminal.service_times import SHORTEST_SHARE
from sim.terminal.state import NONE, State, copy_state, queue_length, remaining

FLEET_SHARE = 0.85  # how far the end estimate trusts the trucks' free times over the cranes'
_NORMAL = np.array([NormalDist().inv_cdf((n + 0.5) / 256) for n in range(256)])
_REDRAWS = 8
_OVERDUE_SHARE = 0.05  # of a service, still to go when it has outlasted every draw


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
def _guessed_time(future: Guess, node: Any, task: int, leg: int, now_s: float) -> float:
    deviation = future.noise * node.spread * _NORMAL[mix(future.seed, 2 * task + leg) & 255]
    return node.service_s * max(SHORTEST_SHARE * future.pace, future.pace + deviation)


@kernel(allocates=False)
def imagine(terminal: Terminal, state: State, future: Guess, world: World) -> None:
    """Set `world` to the state, with guessed ends for the services under way."""
    copy_state(state, world.state)
    clear(world.agenda)
    now_s = state.clock[0].now_s
    for truck_id, truck in enumerate(state.trucks):
        if truck.task == NONE:
            book(world.agenda, truck_id, now_s, True)
        elif truck.serving:
            started_s = state.stations[truck.node].since_s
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
        length_s = _guessed_time(other, node, truck.task, truck.leg, 0.0)
        if length_s > elapsed_s:
            return length_s
    return elapsed_s + _OVERDUE_SHARE * node.service_s


@inner_kernel
def copy_world(source: World, target: World) -> None:
    copy_state(source.state, target.state)
    copy_agenda(source.agenda, target.agenda)


class Judge(NamedTuple):
    """How an imagined shift is carried on, and what it is then thought to cost."""

    horizon: int  # dispatches by least-wait
    makespan_weight: float
    pace: float  # this and the next are the real state's, so that they add no noise
    driving_s: float


def new_judge(state: State, horizon: int, makespan_weight: float) -> Judge:
    pace, driving_s = state.clock[0]["pace"], state.clock[0]["driving_s"]
    return Judge(horizon, makespan_weight, pace, driving_s)


@kernel(allocates=False)
def cost_ahead_s(judge: Judge, terminal: Terminal, future: Any, world: World) -> float:
    """Carry on to the horizon, let the trucks finish their tasks, and estimate the rest.

    The result is the sum of the cranes' finishing times plus the makespan term, which differs
    from the cost in `metrics` by a sum of service times that no decision changes.
    """
    state, clock = world.state, world.state.clock[0]
    for _ in range(judge.horizon):
        if not advance(terminal, future, world):
            break
        dispatch(terminal, world, choose_weighted(LEAST_WAIT, terminal, state))
    horizon_s = clock.now_s
    fleet_free_s = _drain(terminal, future, world)
    total_s, last_s, fleet_done_s, working = 0.0, clock.now_s, fleet_free_s, 0
    for crane in range(len(state.cranes)):
        finish_s, left = state.stations[crane].since_s, remaining(terminal, state, crane)
        if left:
            resumes_s, service_s = (
                max(finish_s, horizon_s),
                judge.pace * terminal.nodes[crane].service_s,
            )
            last_s = max(last_s, resumes_s + left * service_s)
            fleet_done_s += left * (2 * service_s + judge.driving_s) / terminal.trucks
            # More work needs both the crane and the fleet to be free for it.
            finish_s = resumes_s + FLEET_SHARE * (fleet_free_s - resumes_s) + left * service_s
        total_s += finish_s
        working += queue_length(terminal, crane) > 0
    return total_s + judge.makespan_weight * working * max(last_s, fleet_done_s)


@inner_kernel
def _drain(terminal: Terminal, future: Any, world: World) -> float:
    """Dispatch no more, and return the mean time at which the trucks fall idle."""
    clock, total_s, trucks = world.state.clock[0], 0.0, 0
    while advance(terminal, future, world):
        total_s, trucks = total_s + clock.now_s, trucks + 1
        cancel(world.agenda, clock.truck)
    return total_s / trucks if trucks else 0.0
