"""The features of a candidate job and its work queue, as the asking truck sees them.

They are computed from the state alone, so every time is an expectation.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.blocks import SHORTLIST_RULE, block_cost_s, detour_s
from sim.terminal.engine.candidates import (
    block_of,
    crane_and_skips,
    first_option,
    is_open,
    job_count,
    next_job,
)
from sim.terminal.engine.expectations import extra_wait_s, loaded_s, runs_dry_s, work_s
from sim.terminal.engine.model import (
    DESTINATION,
    SOURCE,
    VIA,
    Terminal,
    has_pauses,
    is_real_shift,
    is_twin,
    release_s,
    stop_of,
)
from sim.terminal.engine.pauses import paused_s, resumes_s
from sim.terminal.engine.state import (
    NONE,
    State,
    cycle_s,
    expected_s,
    last_vessel,
    remaining,
    unserved,
    unsigned,
)

SERVICES_PER_YARD_MOVE = 3  # about how long one takes: two lifts, and the drives
DEMAND_WINDOW_S = 600.0  # the span that the feature `demand` covers


class Queue(NamedTuple):
    """The features of one candidate. The first four are the state of the thesis (3.2.1)."""

    remaining: float  # jobs that have no truck yet
    empty_s: float  # this truck's drive to the job's source
    assigned: float  # trucks that the crane has yet to finish with
    demand: float  # moves that the crane could make in the next ten minutes
    arrived: float  # assigned trucks that are at the crane
    loading: float  # 1 if the job goes from the yard to the ship
    loaded_s: float  # its drive from source to destination
    yard_wait_s: float  # its wait at the yard crane
    reach_s: float  # until this truck would be at the quay crane
    starves_s: float  # until the crane has served all its assigned trucks
    truck_wait_s: float  # this truck's wait at the quay crane, and for the job's release
    crane_wait_s: float  # the crane's wait for this truck
    work_s: float  # until the crane is done, if it never waits again
    lead_s: float  # how much sooner that is than for the vessel's crane with the most work
    service_s: float  # one move of the crane, at the recent pace
    pace: float  # recent service times over those expected at the start
    pressure: float  # work_s over the time that the shift still needs; at 1 it holds up the ship
    shortage: float  # the share of that time which is due to a lack of trucks
    skips: float = 0.0  # how many places the job is behind the first that has no truck
    twin: float = 0.0  # 1 if it is a twin lift
    paused_s: float = 0.0  # the part of truck_wait_s in which the crane pauses


FEATURES = Queue._fields
THESIS_FEATURES = FEATURES[:4]
# A network's inputs are clipped to these, so that a long shift or a large port stays within the
# range that it was trained on.
RANGES = Queue(
    remaining=40,
    empty_s=400,
    assigned=8,
    demand=6,
    arrived=4,
    loading=1,
    loaded_s=400,
    yard_wait_s=300,
    reach_s=900,
    starves_s=1200,
    truck_wait_s=600,
    crane_wait_s=600,
    work_s=5000,
    lead_s=1200,
    service_s=300,
    pace=2.5,
    pressure=1,
    shortage=0.8,
    skips=3,
    twin=1,
    paused_s=600,
)


class BlockChoice(NamedTuple):
    """Further features of a candidate whose job has an open end. For any other, they are 0."""

    block_cost_s: float  # how much worse its block is than the job's best, by the shortlist's rule
    block_trucks: float  # the trucks that are bound for that block
    detour_s: float  # what the block adds to the drive on which the container will leave


BLOCK_FEATURES = BlockChoice._fields


class ShiftSummary(NamedTuple):
    """Figures of the whole shift, computed once for all the candidates of a decision."""

    most_work_s: float  # of any quay crane
    shift_left_s: float  # a lower bound: that work, or the fleet's work per truck if it is more


NO_SUMMARY = ShiftSummary(1.0, 1.0)  # for callers that read none of lead_s, pressure and shortage


@inner_kernel
def summarise_shift(terminal: Terminal, state: State) -> ShiftSummary:
    """Summarise the shift, and note at each berth the most work of a crane that ends there."""
    most_work_s, truck_work_s = 1e-9, 0.0
    if _has_several_vessels(terminal):
        for berth in state.berths:
            berth.most_work_s = most_work_s
    for crane in range(len(state.cranes)):
        own_s = work_s(terminal, state, crane)
        most_work_s = max(most_work_s, own_s)
        if _has_several_vessels(terminal) and unserved(terminal, state, crane):
            berth = state.berths[last_vessel(terminal, crane)]
            berth.most_work_s = max(berth.most_work_s, own_s)
        truck_work_s += unserved(terminal, state, crane) * round_trip_s(terminal, state, crane)
    return ShiftSummary(most_work_s, max(most_work_s, truck_work_s / terminal.trucks))


@inner_kernel
def round_trip_s(terminal: Terminal, state: State, crane: int) -> float:
    """A truck's time for one of the crane's jobs, if it never waits."""
    return 2 * expected_s(terminal, state, crane) + state.clock[0].driving_s


@inner_kernel
def describe(terminal: Terminal, state: State, summary: ShiftSummary, candidate: int) -> Queue:
    """The features of an open candidate.

    This is inlined into compiled callers, so the compiler drops the features that they do not read.
    """
    crane, skips = crane_and_skips(terminal, candidate)
    clock, queue, node = state.clock[0], state.cranes[crane], terminal.nodes[crane]
    job = next_job(terminal, state, crane) + skips
    now_s = clock.now_s
    block = block_of(terminal, state, job, candidate)
    source = stop_of(terminal, job, SOURCE, block)
    destination = stop_of(terminal, job, DESTINATION, block)
    empty_s = terminal.travel_s[state.trucks[unsigned(clock.truck)].node, source]
    unreleased_s = 0.0  # this truck's wait at the source for the job's release
    if is_real_shift(terminal):
        unreleased_s = max(0.0, release_s(terminal, job) - now_s - empty_s)
    start_s = empty_s + unreleased_s
    haul_s = loaded_s(terminal, job, block)
    service_s = cycle_s(terminal, state, crane)
    starves_s = runs_dry_s(terminal, state, crane) - now_s
    loading = destination == crane
    twin = is_twin(terminal, job)
    if loading:  # the truck goes to the yard first
        yard_wait_s = max(0.0, state.stations[source].booked_s - now_s - start_s)
        turn_s = now_s + start_s + yard_wait_s
        yard_wait_s += extra_wait_s(terminal, state, job, SOURCE, block, turn_s)
        reach_s = start_s + yard_wait_s + expected_s(terminal, state, source) + haul_s
        reach_s += expected_s(terminal, state, stop_of(terminal, job, VIA, block)) if twin else 0.0
    else:  # it goes to the quay first
        reach_s = start_s
        at_yard_s = now_s + max(reach_s, starves_s) + expected_s(terminal, state, crane) + haul_s
        yard_wait_s = max(0.0, state.stations[destination].booked_s - at_yard_s)
        yard_wait_s += extra_wait_s(
            terminal, state, job, DESTINATION, block, at_yard_s + yard_wait_s
        )
    truck_wait_s, crane_wait_s = max(0.0, starves_s - reach_s), max(0.0, reach_s - starves_s)
    held_s = 0.0
    if has_pauses(terminal):
        there_s = now_s + reach_s
        truck_wait_s = resumes_s(terminal.pauses, node, there_s + truck_wait_s) - there_s
        held_s = paused_s(terminal.pauses, node, there_s, there_s + truck_wait_s)
        crane_wait_s -= paused_s(terminal.pauses, node, there_s - crane_wait_s, there_s)
    own_work_s = work_s(terminal, state, crane)
    most_work_s = summary.most_work_s
    shift_left_s = summary.shift_left_s
    if _has_several_vessels(terminal):
        most_work_s = state.berths[last_vessel(terminal, crane)].most_work_s
        shift_left_s *= most_work_s / summary.most_work_s
    return Queue(
        remaining=float(remaining(terminal, state, crane)),
        empty_s=empty_s,
        assigned=float(queue.dispatched - queue.served),
        demand=min(float(unserved(terminal, state, crane)), np.floor(DEMAND_WINDOW_S / service_s)),
        arrived=_arrived(state, crane),
        loading=1.0 * loading,  # numba has no float(bool)
        loaded_s=haul_s,
        yard_wait_s=yard_wait_s,
        reach_s=reach_s,
        starves_s=starves_s,
        truck_wait_s=truck_wait_s + unreleased_s,
        crane_wait_s=crane_wait_s,
        work_s=own_work_s,
        lead_s=most_work_s - own_work_s,
        service_s=service_s,
        pace=clock.pace,
        pressure=own_work_s / shift_left_s,
        shortage=1 - summary.most_work_s / summary.shift_left_s,
        skips=float(skips),
        twin=1.0 * twin,
        paused_s=held_s,
    )


@kernel(allocates=False)
def describe_all(terminal: Terminal, state: State, table: np.ndarray, count: int) -> None:
    """Fill the first `count` columns of a (feature, candidate) table. Closed ones get zeros."""
    summary = summarise_shift(terminal, state)
    for candidate in range(count):
        if is_open(terminal, state, candidate):
            for feature, value in enumerate(describe(terminal, state, summary, candidate)):
                table[feature, candidate] = value
        else:
            table[: len(FEATURES), candidate] = 0.0


@kernel(allocates=False, forceinline=False)
def describe_block(terminal: Terminal, state: State, candidate: int) -> BlockChoice:
    """The features of an open candidate's block."""
    crane, skips = crane_and_skips(terminal, candidate)
    job = next_job(terminal, state, crane) + skips
    block = block_of(terminal, state, job, candidate)
    if block == NONE:
        return BlockChoice(0.0, 0.0, 0.0)
    best = block_of(terminal, state, job, first_option(terminal, candidate))
    cost_s = block_cost_s(terminal, state, job, SHORTLIST_RULE, block)
    cost_s -= block_cost_s(terminal, state, job, SHORTLIST_RULE, best)
    trucks = state.stations[block].inbound + state.stations[block].promised
    return BlockChoice(cost_s, float(trucks), detour_s(terminal, job, block))


def describe_open(terminal: Terminal, state: State) -> dict[int, Queue]:
    """The features of each open job with its best block, by the number of that candidate."""
    count = job_count.py_func(terminal)  # type: ignore[attr-defined]
    table = np.zeros((len(FEATURES), count))
    describe_all(terminal, state, table, count)
    queues = map(Queue._make, table.T.tolist())
    return {candidate: queue for candidate, queue in enumerate(queues) if queue.remaining}


@kernel(allocates=False)
def is_spare(terminal: Terminal, state: State) -> bool:
    """Whether the asking truck would wait a yard move's time at every crane that has work."""
    for crane in range(len(state.cranes)):
        if remaining(terminal, state, crane):
            queue = describe(terminal, state, NO_SUMMARY, crane)
            if queue.truck_wait_s < SERVICES_PER_YARD_MOVE * queue.service_s:
                return False
    return True


@inner_kernel
def _has_several_vessels(terminal: Terminal) -> bool:
    return is_real_shift(terminal) and len(terminal.vessels) > 1


@inner_kernel
def _arrived(state: State, crane: int) -> float:
    """How many of the crane's assigned trucks are at the crane."""
    queue = state.cranes[crane]
    count, truck_id = 0, queue.first
    for _ in range(queue.dispatched - queue.served):
        truck = state.trucks[unsigned(truck_id)]
        count += (truck.node == crane) & (truck.arrive_s <= state.clock[0].now_s)
        truck_id = truck.behind
    return float(count)
