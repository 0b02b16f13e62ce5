"""What has happened so far.

The state holds only what a control room could see, so a policy that reads it cannot see ahead.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.model import (
    DESTINATION,
    VIA,
    Terminal,
    is_real_shift,
    is_twin,
    rest_s,
)

NONE = -1  # in place of a job, a truck or a candidate
AWAY = -2  # the job of a truck that is out of service

# The time, and the totals and estimates that belong to the whole shift.
CLOCK = np.dtype(
    [
        ("now_s", "f8"),
        ("truck", "i8"),  # the one that asks for work
        ("dispatched", "i8"),  # how many jobs of the work queues have been given out
        ("yard_moves", "i8"),  # how many jobs from yard to yard have been given out
        ("seed", "i8"),  # for a policy's own random draws
        ("pace", "f8"),  # recent service times over their expectations
        ("scatter", "f8"),  # their recent variance over its expectation
        ("driving_s", "f8"),  # the recent mean of one job's driving, empty and loaded
        ("idle_s", "f8"),  # quay crane waits that have ended
        ("first_wait_s", "f8"),  # the part of idle_s that came before a crane's first move
        ("paused_s", "f8"),  # what pauses took off those waits
        ("empty_s", "f8"),  # all driving without a container
        ("detour_s", "f8"),  # the sum of `blocks.detour_s` over the chosen blocks
    ]
)
TRUCK = np.dtype(
    [
        ("arrive_s", "f8"),  # when it is expected at `node`
        # It is expected at its quay crane at `quay_s`, or if it is late, `to_quay_s` from now.
        ("quay_s", "f8"),
        ("to_quay_s", "f8"),
        ("job", "i4"),
        ("crane", "u4"),  # for a job from yard to yard, the depot
        ("leg", "u4"),  # the stop of its job that it has reached, or is heading for
        ("node", "u4"),  # where it is, or is heading
        ("block", "i4"),  # that was chosen, if its job has an open end
        ("behind", "i4"),  # the truck with the crane's next job
        ("serving", "i4"),
    ]
)
# The progress of one quay crane's work queue.
CRANE = np.dtype(
    [
        ("dispatched", "i4"),
        ("served", "i4"),
        # The ends of the list of trucks that it has yet to finish with, linked by `behind`.
        ("first", "i4"),
        ("last", "i4"),
        # Swaps let jobs go out early, while a job ahead of them still has no truck.
        ("early", "i4"),  # how many such jobs there are
        ("early_bits", "i4"),  # bit k is set if the job k places behind the front is one of them
    ]
)
# The crane at one node, as a server of trucks.
STATION = np.dtype(
    [
        ("since_s", "f8"),  # when the last service started, or when its cycle ended or will end
        ("booked_s", "f8"),  # when it is expected to have served its inbound trucks
        ("truck", "i4"),  # the truck being served, or NONE
        ("inbound", "i4"),  # how many trucks are on the way, waiting or being served
        ("promised", "i4"),  # how many more have it as their destination, after another stop
        ("spare", "f8"),  # the block's room that no job has reserved
        ("gantry_s", "f8"),  # the part of this service in which the crane moves to its bay
        ("bay", "f4"),  # where it is
        ("booked_bay", "f4"),  # and where it will be at `booked_s`
    ]
)
# The progress of one vessel.
BERTH = np.dtype(
    [
        ("finish_s", "f8"),  # the end of the vessel's latest lift
        ("served", "i8"),  # how many of its jobs the quay cranes have served
        ("most_work_s", "f8"),  # working memory of `summarise_shift` in features.py
    ]
)


class State(NamedTuple):
    """The shift at one moment. It is cheap to copy, since it does not grow with the tasks."""

    clock: np.ndarray  # one CLOCK record
    trucks: np.ndarray  # a TRUCK for each truck
    cranes: np.ndarray  # a CRANE for each quay crane
    stations: np.ndarray  # a STATION for each node
    berths: np.ndarray  # a BERTH for each vessel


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
    clock.paused_s = clock.detour_s = 0.0
    clock.pace = clock.scatter = 1.0
    clock.truck = clock.dispatched = clock.yard_moves = 0
    clock.seed = seed
    for truck in state.trucks:
        truck.job = NONE
        truck.node = terminal.depot
        truck.serving = False
        truck.arrive_s = 0.0
    for crane in state.cranes:
        crane.dispatched = crane.served = crane.early = crane.early_bits = 0
        crane.first = crane.last = NONE
    for node, station in enumerate(state.stations):
        station.since_s = station.booked_s = terminal.nodes[node].ready_s
        station.truck, station.inbound = NONE, 0
        station.promised, station.spare = 0, terminal.nodes[node].room
        station.gantry_s = station.bay = station.booked_bay = 0.0
    for berth in state.berths:
        berth.finish_s, berth.served = 0.0, 0
    for job in range(len(terminal.routes) if is_real_shift(terminal) else 0):
        destination = terminal.routes[job, DESTINATION]
        if destination >= len(state.cranes):
            state.stations[destination].spare -= 1
            if is_twin(terminal, job):
                state.stations[terminal.routes[job, VIA]].spare -= 1


@inner_kernel
def unsigned(number: int) -> int:
    """Tell the compiler that an index is not negative, so that it omits its test at every use.

    Never pass it NONE.
    """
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
    """The number of the crane's jobs that have no truck yet. A queue with any is open."""
    return queue_length(terminal, crane) - state.cranes[crane].dispatched


@inner_kernel
def unserved(terminal: Terminal, state: State, crane: int) -> int:
    """The number of jobs that the crane has yet to lift, with or without a truck."""
    return queue_length(terminal, crane) - state.cranes[crane].served


@inner_kernel
def expected_s(terminal: Terminal, state: State, node: int) -> float:
    """The expected time of one service at the node, at the recent pace."""
    return terminal.nodes[node].service_s * state.clock[0].pace


@inner_kernel
def cycle_s(terminal: Terminal, state: State, node: int) -> float:
    """The expected time from the start of one service until the crane can start the next."""
    return expected_s(terminal, state, node) + rest_s(terminal, node)


@inner_kernel
def last_vessel(terminal: Terminal, crane: int) -> int:
    """The vessel of the crane's last job. The crane must have jobs, and the terminal vessels."""
    return terminal.jobs[terminal.queue_start[crane + 1] - 1].vessel
