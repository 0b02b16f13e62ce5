"""What has happened so far, and the three things that change it.

The state holds only what a control room could see, so a policy that reads it cannot see ahead.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.model import DESTINATION, SOURCE, Terminal

NONE = -1
MEMORY = 1 / 12  # weight of the newest service in `pace`; `scatter` remembers twice as long
OUTLIER = 10.0  # times the pace; one breakdown says little about the next service
DRIVES_KEPT = 32

CLOCK = np.dtype(
    [
        ("now_s", "f8"),
        ("truck", "i8"),  # the one that asks for work
        ("dispatched", "i8"),
        ("seed", "i8"),
        ("pace", "f8"),  # recent service times over their expectations
        ("scatter", "f8"),  # their recent variance over its expectation
        ("driving_s", "f8"),  # recent driving for one task, empty and loaded
        ("idle_s", "f8"),  # quay crane waits that have ended
        ("first_wait_s", "f8"),  # the part of idle_s that came before a crane's first move
        ("empty_s", "f8"),
    ]
)
TRUCK = np.dtype(
    [
        ("arrive_s", "f8"),  # at `node`
        # It is expected at its quay crane at `quay_s`, or if it is late, `to_quay_s` from now.
        ("quay_s", "f8"),
        ("to_quay_s", "f8"),
        ("task", "i4"),
        ("crane", "u4"),
        ("leg", "u4"),
        ("node", "u4"),  # where it is, or is heading
        ("behind", "i4"),  # the truck with the crane's next task
        ("serving", "i4"),
    ]
)
CRANE = np.dtype(
    [
        ("dispatched", "i4"),
        ("served", "i4"),
        ("first", "i4"),  # of the trucks that it has yet to finish with, linked by `behind`
        ("last", "i4"),
    ]
)
STATION = np.dtype(
    [
        ("since_s", "f8"),  # when the last service started or ended
        ("booked_s", "f8"),  # when it is expected to be through with its inbound trucks
        ("truck", "i4"),  # in service
        ("inbound", "i4"),  # on the way, waiting or in service
    ]
)


class State(NamedTuple):
    """Its size does not depend on the number of tasks."""

    clock: np.ndarray  # one CLOCK
    trucks: np.ndarray
    cranes: np.ndarray  # the work queues
    stations: np.ndarray  # every node's crane, quay or yard


def new_state(terminal: Terminal, seed: int = 0) -> State:
    state = State(
        np.zeros(1, CLOCK),
        np.zeros(terminal.trucks, TRUCK),
        np.zeros(terminal.cranes, CRANE),
        np.zeros(len(terminal.nodes), STATION),
    )
    reset_state(terminal, state, seed)
    return state


@inner_kernel
def reset_state(terminal: Terminal, state: State, seed: int) -> None:
    clock = state.clock[0]
    clock.now_s = clock.idle_s = clock.first_wait_s = clock.empty_s = clock.driving_s = 0.0
    clock.pace = clock.scatter = 1.0
    clock.truck, clock.dispatched, clock.seed = NONE, 0, seed
    for truck in state.trucks:
        truck.task, truck.node, truck.serving, truck.arrive_s = NONE, terminal.depot, False, 0.0
    for crane in state.cranes:
        crane.dispatched = crane.served = 0
        crane.first = crane.last = NONE
    for node, station in enumerate(state.stations):
        station.since_s = station.booked_s = terminal.nodes[node].ready_s
        station.truck, station.inbound = NONE, 0


@inner_kernel
def copy_rows(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inner_kernel
def copy_state(source: State, target: State) -> None:
    copy_rows(source.clock, target.clock)
    copy_rows(source.trucks, target.trucks)
    copy_rows(source.cranes, target.cranes)
    copy_rows(source.stations, target.stations)


@inner_kernel
def queue_length(terminal: Terminal, crane: int) -> int:
    return terminal.queue_start[crane + 1] - terminal.queue_start[crane]


@inner_kernel
def remaining(terminal: Terminal, state: State, crane: int) -> int:
    """Tasks of the crane that have no truck yet. A queue with any is open."""
    return queue_length(terminal, crane) - state.cranes[crane].dispatched


@inner_kernel
def unserved(terminal: Terminal, state: State, crane: int) -> int:
    return queue_length(terminal, crane) - state.cranes[crane].served


def open_queues(terminal: Terminal, state: State) -> list[int]:
    return np.flatnonzero(np.diff(terminal.queue_start) > state.cranes["dispatched"]).tolist()


@inner_kernel
def expected_s(terminal: Terminal, state: State, node: int) -> float:
    return terminal.nodes[node].service_s * state.clock[0].pace


@inner_kernel
def assign(terminal: Terminal, state: State, truck_id: int, crane_id: int) -> None:
    """Give an idle truck the first task of a work queue."""
    clock, truck, crane = state.clock[0], state.trucks[truck_id], state.cranes[crane_id]
    truck.task = terminal.queue_start[crane_id] + crane.dispatched
    truck.crane, truck.behind = crane_id, NONE
    if crane.first == NONE:
        crane.first = truck_id
    else:
        state.trucks[crane.last].behind = truck_id
    crane.last = truck_id
    crane.dispatched += 1
    clock.dispatched += 1
    empty_s = _drive(terminal, state, truck_id, SOURCE)
    loaded_s = terminal.travel_s[truck.node, terminal.routes[truck.task, DESTINATION]]
    clock.empty_s += empty_s
    clock.driving_s += (empty_s + loaded_s - clock.driving_s) / min(clock.dispatched, DRIVES_KEPT)


@inner_kernel
def begin_service(terminal: Terminal, state: State, truck_id: int) -> None:
    clock, truck = state.clock[0], state.trucks[truck_id]
    station = state.stations[truck.node]
    if truck.node == truck.crane:
        waited_s = clock.now_s - station.since_s
        clock.idle_s += waited_s
        if state.cranes[truck.crane].served == 0:
            clock.first_wait_s += waited_s
    # Once it is overdue, a service is expected to end at any moment.
    _expect_at_quay(terminal, state, truck_id, clock.now_s)
    truck.to_quay_s -= expected_s(terminal, state, truck.node)
    truck.serving = True
    station.truck, station.since_s = truck_id, clock.now_s


@inner_kernel
def end_service(terminal: Terminal, state: State, truck_id: int) -> None:
    """The service's length becomes known, and the truck drives on or falls idle."""
    clock, truck = state.clock[0], state.trucks[truck_id]
    node, station = terminal.nodes[truck.node], state.stations[truck.node]
    ratio = (clock.now_s - station.since_s) / node.service_s
    surprise = min(max(ratio, 0.01), OUTLIER * clock.pace) - clock.pace
    clock.pace += MEMORY * surprise
    clock.scatter += MEMORY / 2 * ((surprise / node.spread) ** 2 - clock.scatter)

    station.truck, station.since_s = NONE, clock.now_s
    station.inbound -= 1
    if station.inbound == 0:
        station.booked_s = clock.now_s
    if truck.node == truck.crane:
        state.cranes[truck.crane].served += 1
        state.cranes[truck.crane].first = truck.behind
    truck.serving = False
    if truck.leg == SOURCE:
        _drive(terminal, state, truck_id, DESTINATION)
    else:
        truck.task = NONE


@inner_kernel
def _drive(terminal: Terminal, state: State, truck_id: int, leg: int) -> float:
    truck = state.trucks[truck_id]
    node = terminal.routes[truck.task, leg]
    travel_s = terminal.travel_s[truck.node, node]
    truck.leg, truck.node, truck.arrive_s = leg, node, state.clock[0].now_s + travel_s
    station = state.stations[node]
    station.inbound += 1
    turn_s = max(truck.arrive_s, station.booked_s)
    station.booked_s = turn_s + expected_s(terminal, state, node)
    _expect_at_quay(terminal, state, truck_id, truck.arrive_s if node == truck.crane else turn_s)
    return travel_s


@inner_kernel
def _expect_at_quay(terminal: Terminal, state: State, truck_id: int, turn_s: float) -> None:
    """`turn_s` is when the truck can be served at its present node."""
    truck = state.trucks[truck_id]
    via_yard_s = (
        expected_s(terminal, state, truck.node) + terminal.travel_s[truck.node, truck.crane]
    )
    truck.to_quay_s = 0.0 if truck.node == truck.crane else via_yard_s
    truck.quay_s = max(turn_s + truck.to_quay_s, terminal.nodes[truck.crane].ready_s)
