"""Rollouts: play on from a state under a sampled future, and estimate what the shift will cost.

A rollout reads nothing but the state, so a policy that uses one does not see the true future. It is
truncated: a base rule dispatches for a limited horizon, and a formula estimates the cost to go.

Two standard devices cut the noise in comparing candidates. All candidates meet the same sampled
futures (common random numbers), and the futures come in pairs in which a service that is slow in
one is quick in the other (antithetic variates).
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.chance import mix
from sim.terminal.engine.agenda import cancel_event, clear, copy_agenda, schedule_event
from sim.terminal.engine.metrics import DETOUR_WEIGHT, LATE_WEIGHT
from sim.terminal.engine.model import (
    VIA,
    AnyFuture,
    Record,
    Terminal,
    has_pauses,
    rest_s,
    service_time,
)
from sim.terminal.engine.pauses import paused_s, work_ends_s
from sim.terminal.engine.simulator import (
    World,
    advance,
    dispatch,
    schedule_arrival,
    yard_moves_left,
)
from sim.terminal.engine.state import (
    AWAY,
    NONE,
    State,
    copy_state,
    last_vessel,
    queue_length,
    remaining,
)
from sim.terminal.engine.traffic import start_outside_trucks
from sim.terminal.episodes import CompiledRule, choose
from sim.terminal.policies.weighted import IN_TURN
from sim.terminal.service_times import SHORTEST_SHARE

# A crane's next job needs both the crane and a truck. The estimate of the cost to go starts it at a
# weighted mean of the times when they are free, and this is the weight of the trucks'.
FLEET_WEIGHT = 0.85
_NORMAL = np.array([NormalDist().inv_cdf((n + 0.5) / 256) for n in range(256)])  # its quantiles
_REDRAWS = 8  # tries at drawing a service that is longer than it has already lasted
_OVERDUE_SHARE = 0.05  # of a service, which is still to go if all those tries fail
_WARM_S = 900.0  # outside trucks start this long ago, so that their queues have built up by now


class SampledFuture(NamedTuple):
    """A sampled future. Each service takes the same time in it, whatever is decided meanwhile."""

    seed: int
    pace: float
    # Scales the deviations: 0 gives expected times, and negating it the antithetic future.
    noise: float


@inner_kernel
def sample_future(state: State, seed: int, noise: float) -> SampledFuture:
    """A future at the state's recent pace and variance. `noise` is 1, -1, or 0 for no variance."""
    clock = state.clock[0]
    return SampledFuture(seed, clock.pace, noise * np.sqrt(clock.scatter))


@service_time.register(SampledFuture)
@inner_kernel
def _sampled_time(future: SampledFuture, node: Record, job: int, leg: int, now_s: float) -> float:
    if not future.noise:
        return node.service_s * future.pace
    key = -2 - job if leg == VIA else 2 * job + leg
    deviation = future.noise * node.spread * _NORMAL[mix(future.seed, key) & 255]
    return node.service_s * max(SHORTEST_SHARE * future.pace, future.pace + deviation)


@kernel(allocates=False, forceinline=False)
def start_rollout(terminal: Terminal, state: State, future: SampledFuture, world: World) -> None:
    """Set `world` to the state, and rebuild its pending events from the sampled future."""
    copy_state(state, world.state)
    clear(world.agenda)
    now_s = state.clock[0].now_s
    world.agenda.traffic[0].seed = future.seed
    for node in range(len(world.agenda.outside)):
        start_outside_trucks(
            terminal, world.agenda, node, max(state.stations[node].since_s, now_s - _WARM_S)
        )
    for truck_id, truck in enumerate(state.trucks):
        if truck.job == AWAY:
            continue
        if truck.job == NONE:
            schedule_event(world.agenda, truck_id, now_s, True)
        elif truck.serving:
            station = state.stations[truck.node]
            started_s = station.since_s + station.gantry_s
            length_s = _time_under_way(terminal, future, truck, now_s - started_s)
            schedule_event(world.agenda, truck_id, started_s + length_s, False)
        else:
            schedule_arrival(
                terminal, world, truck_id
            )  # waiting trucks arrive again, in their order


@inner_kernel
def _time_under_way(
    terminal: Terminal, future: SampledFuture, truck: Record, elapsed_s: float
) -> float:
    """A draw of the service's length, given that it has already lasted this long."""
    node = terminal.nodes[truck.node]
    for redraw in range(_REDRAWS):
        other = SampledFuture(future.seed + redraw, future.pace, future.noise)
        length_s = _sampled_time(other, node, truck.job, truck.leg, 0.0)
        if length_s > elapsed_s:
            return length_s
    return elapsed_s + _OVERDUE_SHARE * node.service_s


@inner_kernel
def copy_world(source: World, target: World) -> None:
    copy_state(source.state, target.state)
    copy_agenda(source.agenda, target.agenda)


class CostToGo(NamedTuple):
    """The parameters of the estimate of the cost to go."""

    makespan_weight: float
    # These two come from the real state, not from the rollout's, so that they add no noise.
    pace: float
    driving_s: float


class RolloutSettings(NamedTuple):
    """How a rollout is played, and how its end is valued."""

    rule: CompiledRule  # the base policy
    horizon: int  # the number of dispatches that it makes
    cost_to_go: CostToGo


def new_rollout_settings(
    state: State, horizon: int, makespan_weight: float, rule: CompiledRule = IN_TURN
) -> RolloutSettings:
    pace, driving_s = state.clock[0]["pace"], state.clock[0]["driving_s"]
    return RolloutSettings(rule, horizon, CostToGo(makespan_weight, pace, driving_s))


# LLVM optimises everything that a kernel calls once more. That takes long if the rule is a network,
# so the kernels that pass a rule on are inlined into their callers by numba.
@kernel(allocates=False, inline="always")
def add_rollouts(
    settings: RolloutSettings,
    terminal: Terminal,
    state: State,
    worlds: tuple[World, World],
    candidates: np.ndarray,
    futures: tuple[int, int],
    totals_s: np.ndarray,
) -> None:
    """Add each candidate's cost to `totals_s`, under each future in `range(*futures)`.

    Futures 2n and 2n + 1 are an antithetic pair. `worlds` is working memory.
    """
    seed = mix(state.clock[0].seed, state.clock[0].dispatched)
    start, world = worlds
    for number in range(futures[0], futures[1]):
        future = sample_future(state, mix(seed, number // 2), -1.0 if number % 2 else 1.0)
        start_rollout(terminal, state, future, start)
        for candidate in candidates:
            copy_world(start, world)
            dispatch(terminal, world, candidate)
            totals_s[candidate] += cost_ahead_s(settings, terminal, future, world)


@kernel(allocates=False, inline="always")
def cost_ahead_s(
    settings: RolloutSettings, terminal: Terminal, future: AnyFuture, world: World
) -> float:
    """Carry on to the horizon, let the trucks finish their jobs, and estimate the rest.

    The result is the sum of the cranes' finishing times, less their pauses, plus the vessels'
    term. It differs from the cost in `metrics` by a sum of service times that no decision changes.
    """
    for _ in range(settings.horizon):
        if not advance(terminal, future, world):
            break
        dispatch(terminal, world, choose(settings.rule, terminal, world.state))
    return _estimate_s(settings.cost_to_go, terminal, future, world)


@kernel(allocates=False)
def _estimate_s(cost_to_go: CostToGo, terminal: Terminal, future: AnyFuture, world: World) -> float:
    """Let the trucks finish their jobs, and value the rest of the shift by a fluid approximation.

    Each crane works off its remaining jobs without waiting. The shift ends when the slowest crane
    does, or when the fleet has done its share of work if that is later.
    """
    state, clock = world.state, world.state.clock[0]
    horizon_s = clock.now_s
    fleet_free_s = drain(terminal, future, world)
    total_s = DETOUR_WEIGHT * clock.detour_s
    last_s = clock.now_s  # when the slowest crane finishes
    fleet_done_s = fleet_free_s  # when the fleet does
    working = 0  # cranes that have any job
    for crane in range(len(state.cranes)):
        node, left = terminal.nodes[crane], remaining(terminal, state, crane)
        finish_s = state.stations[crane].since_s
        handover_s = cost_to_go.pace * node.service_s
        service_s = handover_s + rest_s(terminal, crane)
        if left:
            resumes_s = max(finish_s, horizon_s)
            soonest_s = resumes_s + left * service_s
            if has_pauses(terminal):
                soonest_s = work_ends_s(terminal.pauses, node, resumes_s, left * service_s)
            last_s = max(last_s, soonest_s)
            if len(state.berths):
                berth = state.berths[last_vessel(terminal, crane)]
                berth.finish_s = max(berth.finish_s, soonest_s)
            fleet_done_s += left * (2 * handover_s + cost_to_go.driving_s) / terminal.trucks
            finish_s = resumes_s + FLEET_WEIGHT * (fleet_free_s - resumes_s)
        if has_pauses(terminal):
            finish_s -= paused_s(terminal.pauses, node, 0.0, finish_s)
        total_s += finish_s + left * service_s
        working += queue_length(terminal, crane) > 0
    if not len(state.berths):
        return total_s + cost_to_go.makespan_weight * working * max(last_s, fleet_done_s)
    for index, berth in enumerate(state.berths):
        finish_s = berth.finish_s + max(0.0, fleet_done_s - last_s)
        late_s = max(0.0, finish_s - terminal.vessels[index].deadline_s)
        share = working / len(state.berths)
        total_s += share * (cost_to_go.makespan_weight * finish_s + LATE_WEIGHT * late_s)
    return total_s


@kernel(allocates=False)
def drain(terminal: Terminal, future: AnyFuture, world: World) -> float:
    """Dispatch no more, and return the mean time at which the trucks fall idle."""
    clock = world.state.clock[0]
    clock.yard_moves += yard_moves_left(terminal, world.state)  # so that the engine gives out none
    total_s, trucks = 0.0, 0
    while advance(terminal, future, world):
        total_s += clock.now_s
        trucks += 1
        cancel_event(world.agenda, clock.truck)
    return total_s / trucks if trucks else 0.0
