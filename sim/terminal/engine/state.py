"""What has happened so far.

The state holds only what a control room could see, so a policy that reads it cannot see ahead.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.model import Terminal

NONE = -1
AWAY = -2  # the job of a truck that is out of service

CLOCK = np.dtype(
    [
        ("now_s", "f8"),
        ("truck", "i8"),  # the one that asks for work
        ("dispatched", "i8"),  # jobs of the work queues
        ("yard_moves", "i8"),  # and those from yard to yard
        ("seed", "i8"),
        ("pace", "f8"),  # recent service times over their expectations
        ("scatter", "f8"),  # their recent variance over its expectation
        ("driving_s", "f8"),  # recent driving for one job, empty and loaded
        ("idle_s", "f8"),  # quay crane waits that have ended
        ("first_wait_s", "f8"),  # the part of idle_s that came before a crane's first move
        ("paused_s", "f8"),  # what pauses took off those waits
        ("empty_s", "f8"),
    ]
)
TRUCK = np.dtype(
    [
        ("arrive_s", "f8"),  # at `node`
        # It is expected at its quay crane at `quay_s`, or if it is late, `to_quay_s` from now.
        ("quay_s", "f8"),
        ("to_quay_s", "f8"),
        ("job", "i4"),
        ("crane", "u4"),  # for a job from yard to yard, the depot
        ("leg", "u4"),
        ("node", "u4"),  # where it is, or is heading
        ("behind", "i4"),  # the truck with the crane's next job
        ("serving", "i4"),
    ]
)
CRANE = np.dtype(
    [
        ("dispatched", "i4"),
        ("served", "i4"),
        ("first", "i4"),  # of the trucks that it has yet to finish with, linked by `behind`
        ("last", "i4"),
        ("early", "i4"),  # jobs that were dispatched before the first that still has no truck
        ("early_bits", "i4"),  # by their distance from that one
    ]
)
STATION = np.dtype(
    [
        ("since_s", "f8"),  # when the last service started or ended
        ("booked_s", "f8"),  # when it is expected to be through with its inbound trucks
        ("truck", "i4"),  # in service
        ("inbound", "i4"),  # on the way, waiting or in service
        ("gantry_s", "f8"),  # the part of this service in which the crane moves to its bay
        ("bay", "f4"),  # where it is
        ("booked_bay", "f4"),  # and where it will be at `booked_s`
    ]
)
BERTH = np.dtype(
    [
        ("finish_s", "f8"),  # the end of the vessel's latest lift
        ("served", "i8"),  # jobs
        ("most_work_s", "f8"),  # working memory of `features.survey`
    ]
)


class State(NamedTuple):
    """Its size does not depend on the number of tasks."""

    clock: np.ndarray  # one CLOCK
    trucks: np.ndarray
    cranes: np.ndarray  # the work queues
    stations: np.ndarray  # every node's crane, quay or yard
    berths: np.ndarray  # by vessel


def new_state(terminal: Terminal, seed: int = 0) -> State:
    state = State(
        np.zeros(1, CLOCK),
        np.zeros(terminal.trucks, TRUCK),
        np.zeros(terminal.cranes, CRANE),
        np.zeros(len(terminal.nodes), STATION),
        np.zeros(len(terminal.vessels), BERTH),
    )
    reset_state(terminal, state, seed)
    return state


@inner_kernel
def reset_state(terminal: Terminal, state: State, seed: int) -> None:
    clock = state.clock[0]
    clock.now_s = clock.idle_s = clock.first_wait_s = clock.empty_s = clock.driving_s = 0.0
    clock.paused_s, clock.pace, clock.scatter = 0.0, 1.0, 1.0
    clock.truck, clock.dispatched, clock.yard_moves, clock.seed = 0, 0, 0, seed
    for truck in state.trucks:
        truck.job, truck.node, truck.serving, truck.arrive_s = NONE, terminal.depot, False, 0.0
    for crane in state.cranes:
        crane.dispatched = crane.served = crane.early = crane.early_bits = 0
        crane.first = crane.last = NONE
    for node, station in enumerate(state.stations):
        station.since_s = station.booked_s = terminal.nodes[node].ready_s
        station.truck, station.inbound = NONE, 0
        station.gantry_s = station.bay = station.booked_bay = 0.0
    for berth in state.berths:
        berth.finish_s, berth.served = 0.0, 0


@inner_kernel
def unsigned(number: int) -> int:
    """For one that cannot be NONE. It spares numba's test for a negative index, at every use."""
    return np.int64(np.uint32(number))  # type: ignore[return-value]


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
    copy_rows(source.berths, target.berths)


@inner_kernel
def queue_length(terminal: Terminal, crane: int) -> int:
    return terminal.queue_start[crane + 1] - terminal.queue_start[crane]


@inner_kernel
def remaining(terminal: Terminal, state: State, crane: int) -> int:
    """Jobs of the crane that have no truck yet. A queue with any is open."""
    return queue_length(terminal, crane) - state.cranes[crane].dispatched


@inner_kernel
def unserved(terminal: Terminal, state: State, crane: int) -> int:
    return queue_length(terminal, crane) - state.cranes[crane].served


@inner_kernel
def expected_s(terminal: Terminal, state: State, node: int) -> float:
    return terminal.nodes[node].service_s * state.clock[0].pace


@inner_kernel
def last_vessel(terminal: Terminal, crane: int) -> int:
    """Of a crane that has jobs, in a terminal that has vessels."""
    return terminal.jobs[terminal.queue_start[crane + 1] - 1].vessel
