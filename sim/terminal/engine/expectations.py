"""How long things are expected to take, from the state alone."""

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.model import (
    DESTINATION,
    SOURCE,
    VIA,
    Record,
    Terminal,
    has_pauses,
    is_real_shift,
    is_twin,
    rest_s,
    stop_of,
)
from sim.terminal.engine.pauses import resumes_s, work_ends_s
from sim.terminal.engine.state import NONE, State, cycle_s, expected_s, unserved, unsigned


@inner_kernel
def loaded_s(terminal: Terminal, job: int, block: int) -> float:
    """The drive from a job's source to its destination. `block` is as for `stop_of`."""
    source = stop_of(terminal, job, SOURCE, block)
    destination = stop_of(terminal, job, DESTINATION, block)
    if not is_twin(terminal, job):
        return terminal.travel_s[source, destination]
    via = stop_of(terminal, job, VIA, block)
    return terminal.travel_s[source, via] + terminal.travel_s[via, destination]


@inner_kernel
def to_quay_s(
    terminal: Terminal, state: State, job: int, leg: int, block: int, crane: int
) -> float:
    """The time from the start of a service in the yard until the truck reaches its quay crane."""
    node = stop_of(terminal, job, leg, block)
    if leg == SOURCE and is_twin(terminal, job):
        lifts_s = expected_s(terminal, state, stop_of(terminal, job, VIA, block))
        return expected_s(terminal, state, node) + lifts_s + loaded_s(terminal, job, block)
    return expected_s(terminal, state, node) + terminal.travel_s[node, crane]


@inner_kernel
def gantry_s(node: Record, from_bay: float, to_bay: float) -> float:
    """A yard crane's travel between two bays. It is 0 if either bay is 0, which means unknown."""
    return node.bay_s * abs(to_bay - from_bay) if from_bay and to_bay else 0.0


@inner_kernel
def extra_wait_s(
    terminal: Terminal, state: State, job: int, leg: int, block: int, turn_s: float
) -> float:
    """How much longer a truck waits, once the fleet's other trucks have left its stop at `turn_s`.

    This adds up the wait for outside trucks, the rest of a pause, and the crane's travel to the
    bay.
    """
    if not is_real_shift(terminal):
        return 0.0
    node_id = stop_of(terminal, job, leg, block)
    node, wait_s = terminal.nodes[node_id], 0.0
    if node.outside_per_s:  # the mean wait in an M/D/1 queue
        load = node.outside_per_s * (node.service_s + node.rest_s)
        wait_s = (node.service_s + node.rest_s) * load / (2 * (1 - load))
    if has_pauses(terminal):
        wait_s = resumes_s(terminal.pauses, node, turn_s + wait_s) - turn_s
    if len(terminal.jobs):
        wait_s += gantry_s(node, state.stations[node_id].booked_bay, terminal.jobs[job].bays[leg])
    return wait_s


@inner_kernel
def work_s(terminal: Terminal, state: State, crane: int) -> float:
    """The time until a quay crane has finished its queue, if it never waits for a truck again."""
    moves = unserved(terminal, state, crane)
    station, now_s = state.stations[crane], state.clock[0].now_s
    service_s = cycle_s(terminal, state, crane)
    # How much of the service under way is over. Before the crane is free, this is negative.
    begun_s = min(now_s - station.since_s, service_s * (station.truck != NONE))
    left_s = (moves * service_s - begun_s) * (moves > 0)
    if has_pauses(terminal) and moves:
        return work_ends_s(terminal.pauses, terminal.nodes[crane], now_s, left_s) - now_s
    return left_s


@inner_kernel
def runs_dry_s(terminal: Terminal, state: State, crane: int) -> float:
    """When a quay crane is expected to have served all the trucks that are assigned to it."""
    now_s, service_s = state.clock[0].now_s, cycle_s(terminal, state, crane)
    queue, node = state.cranes[crane], terminal.nodes[crane]
    free_s, truck_id = -np.inf, queue.first
    if rest_s(terminal, crane) and state.stations[crane].truck == NONE:
        free_s = state.stations[crane].since_s
    for _ in range(queue.dispatched - queue.served):
        truck = state.trucks[unsigned(truck_id)]
        free_s = max(free_s, truck.quay_s, now_s + truck.to_quay_s)
        if has_pauses(terminal) and not (truck.serving and truck.node == crane):
            free_s = resumes_s(terminal.pauses, node, free_s)
        free_s += service_s
        truck_id = truck.behind
    free_s = max(free_s, now_s, node.ready_s)
    return resumes_s(terminal.pauses, node, free_s) if has_pauses(terminal) else free_s
