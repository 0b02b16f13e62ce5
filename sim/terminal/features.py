"""A work queue as the truck that asks for work sees it. Every time here is an expectation."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.model import DESTINATION, SOURCE, Terminal
from sim.terminal.state import NONE, State, expected_s, remaining, unserved

DEMAND_WINDOW_S = 600.0


class Queue(NamedTuple):
    """The first four are the thesis's state (3.2.1)."""

    remaining: float  # tasks that have no truck yet
    empty_s: float  # this truck's drive to the source of the first of them
    assigned: float  # trucks that the crane has yet to finish with
    demand: float  # moves that the crane could make in the next ten minutes
    arrived: float  # assigned trucks that are at the crane
    loading: float  # 1 if the task goes from the yard to the ship
    loaded_s: float  # its drive from source to destination
    yard_wait_s: float  # its wait at the yard crane
    reach_s: float  # until this truck would be at the quay crane
    starves_s: float  # until the crane is through with its assigned trucks
    truck_wait_s: float  # this truck's wait at the quay crane
    crane_wait_s: float  # the crane's wait for this truck
    work_s: float  # until the crane is done, if it never waits again
    lead_s: float  # how much sooner that is than for the crane with the most work
    service_s: float  # one move of the crane, at the recent pace
    pace: float  # recent service times over those expected at the start
    pressure: float  # work_s over the time that the shift still needs; at 1 it holds up the ship
    shortage: float  # the share of that time which is due to a lack of trucks


FEATURES = Queue._fields
THESIS_FEATURES = FEATURES[:4]
# A network's inputs are cut off here, so that a long shift or a large port looks like nothing new.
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
)


class Survey(NamedTuple):
    """What the queues' features share."""

    most_work_s: float
    shift_left_s: float  # at least, for want of cranes or of trucks


@inner_kernel
def survey(terminal: Terminal, state: State) -> Survey:
    most_work_s, truck_work_s = 1e-9, 0.0
    for crane in range(len(state.cranes)):
        most_work_s = max(most_work_s, work_s(terminal, state, crane))
        truck_work_s += unserved(terminal, state, crane) * round_trip_s(terminal, state, crane)
    return Survey(most_work_s, max(most_work_s, truck_work_s / terminal.trucks))


@inner_kernel
def round_trip_s(terminal: Terminal, state: State, crane: int) -> float:
    """A truck's time for one of the crane's tasks, if it never waits."""
    return 2 * expected_s(terminal, state, crane) + state.clock[0].driving_s


@inner_kernel
def describe(terminal: Terminal, state: State, overall: Survey, crane: int) -> Queue:
    """The features of an open queue. Compiled callers pay only for those they read."""
    clock, queue = state.clock[0], state.cranes[crane]
    task = terminal.queue_start[crane] + queue.dispatched
    source, destination = terminal.routes[task, SOURCE], terminal.routes[task, DESTINATION]
    empty_s = terminal.travel_s[state.trucks[clock.truck].node, source]
    loaded_s = terminal.travel_s[source, destination]
    service_s = expected_s(terminal, state, crane)
    starves_s = through_s(terminal, state, crane) - clock.now_s
    loading = 1.0 if destination == crane else 0.0
    if loading:
        yard_wait_s = max(0.0, state.stations[source].booked_s - clock.now_s - empty_s)
        reach_s = empty_s + yard_wait_s + expected_s(terminal, state, source) + loaded_s
    else:
        reach_s = empty_s
        at_yard_s = clock.now_s + max(reach_s, starves_s) + service_s + loaded_s
        yard_wait_s = max(0.0, state.stations[destination].booked_s - at_yard_s)
    own_work_s = work_s(terminal, state, crane)
    return Queue(
        remaining=float(remaining(terminal, state, crane)),
        empty_s=empty_s,
        assigned=float(queue.dispatched - queue.served),
        demand=min(float(unserved(terminal, state, crane)), np.floor(DEMAND_WINDOW_S / service_s)),
        arrived=_arrived(state, crane),
        loading=loading,
        loaded_s=loaded_s,
        yard_wait_s=yard_wait_s,
        reach_s=reach_s,
        starves_s=starves_s,
        truck_wait_s=max(0.0, starves_s - reach_s),
        crane_wait_s=max(0.0, reach_s - starves_s),
        work_s=own_work_s,
        lead_s=overall.most_work_s - own_work_s,
        service_s=service_s,
        pace=clock.pace,
        pressure=own_work_s / overall.shift_left_s,
        shortage=1 - overall.most_work_s / overall.shift_left_s,
    )


@kernel(allocates=False)
def describe_all(terminal: Terminal, state: State, table: np.ndarray) -> None:
    """Fill a (feature, crane) table. Closed queues get zeros."""
    overall = survey(terminal, state)
    for crane in range(len(state.cranes)):
        if remaining(terminal, state, crane):
            for feature, value in enumerate(describe(terminal, state, overall, crane)):
                table[feature, crane] = value
        else:
            table[: len(FEATURES), crane] = 0.0


def describe_open(terminal: Terminal, state: State) -> dict[int, Queue]:
    """The open queues, by crane."""
    table = np.zeros((len(FEATURES), terminal.cranes))
    describe_all(terminal, state, table)
    return {crane: Queue(*column) for crane, column in enumerate(table.T.tolist()) if column[0]}


@inner_kernel
def work_s(terminal: Terminal, state: State, crane: int) -> float:
    moves = unserved(terminal, state, crane)
    station, now_s = state.stations[crane], state.clock[0].now_s
    service_s = expected_s(terminal, state, crane)
    done_s = min(now_s - station.since_s, service_s * (station.truck != NONE))  # < 0 until ready
    return (moves * service_s - done_s) * (moves > 0)


@inner_kernel
def through_s(terminal: Terminal, state: State, crane: int) -> float:
    """When the crane is expected to have served all its assigned trucks."""
    now_s, service_s = state.clock[0].now_s, expected_s(terminal, state, crane)
    queue = state.cranes[crane]
    free_s, truck_id = -np.inf, queue.first
    for _ in range(queue.dispatched - queue.served):
        truck = state.trucks[np.uint32(truck_id)]
        free_s = max(free_s, truck.quay_s, now_s + truck.to_quay_s) + service_s
        truck_id = truck.behind
    return max(free_s, now_s, terminal.nodes[crane].ready_s)


@inner_kernel
def _arrived(state: State, crane: int) -> float:
    queue = state.cranes[crane]
    count, truck_id = 0, queue.first
    for _ in range(queue.dispatched - queue.served):
        truck = state.trucks[truck_id]
        count += (truck.node == crane) & (truck.arrive_s <= state.clock[0].now_s)
        truck_id = truck.behind
    return float(count)
