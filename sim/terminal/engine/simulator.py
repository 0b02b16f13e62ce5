"""The event loop of the simulator: trucks arrive, are served, and ask for work.

A caller alternates `advance`, which runs to the next decision, and `dispatch`, which takes it.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.agenda import (
    Agenda,
    cancel_event,
    clear,
    has_event,
    join_front_of_line,
    join_line,
    leave_line,
    new_agenda,
    next_slot,
    schedule_event,
)
from sim.terminal.engine.candidates import next_job, within_window
from sim.terminal.engine.changes import assign, assign_yard_move, begin_service, end_service
from sim.terminal.engine.model import (
    AnyFuture,
    Future,
    Terminal,
    duration_s,
    has_open_ends,
    has_swaps,
    is_real_shift,
    release_s,
)
from sim.terminal.engine.pauses import resumes_s
from sim.terminal.engine.state import NONE, State, new_state, reset_state, unsigned
from sim.terminal.engine.traffic import (
    drive_time_ratio,
    outside_trucks_served_s,
    start_outside_trucks,
)
from sim.terminal.features import is_spare

# One job's row in a schedule.
MOVE = np.dtype(
    [
        ("truck", "i8"),
        ("decision", "i8"),  # how many jobs were dispatched before this one
        ("dispatched_s", "f8"),
        ("start_s", "f8", 3),  # by leg
        ("end_s", "f8", 3),
        ("block", "i8"),  # that was chosen, if the job has an open end
    ]
)


class World(NamedTuple):
    """A simulation in progress."""

    state: State
    agenda: Agenda
    schedule: np.ndarray  # one MOVE for each job, or empty if none is kept


def new_world(terminal: Terminal, keep_schedule: bool = False) -> World:
    schedule = np.zeros(len(terminal.routes) if keep_schedule else 0, MOVE)
    return World(new_state(terminal), new_agenda(terminal), schedule)


@inner_kernel
def restart(terminal: Terminal, future: Future, world: World, seed: int) -> None:
    """Put every truck at the depot at time 0, asking for work."""
    reset_state(terminal, world.state, seed)
    clear(world.agenda)
    world.agenda.traffic[0] = future.traffic[0]
    for node in range(len(world.agenda.outside)):
        start_outside_trucks(terminal, world.agenda, node, terminal.nodes[node].ready_s)
    for truck in range(terminal.trucks):
        schedule_event(world.agenda, truck, 0.0, True)


@inner_kernel
def advance(terminal: Terminal, future: AnyFuture, world: World) -> bool:
    """Run until a truck asks for work while a queue is open. Returns False once all work is done.

    An event has no type of its own. The truck's state tells what it is: a request for work if the
    truck has no job, the end of its service if it is being served, and otherwise its arrival.
    """
    state, agenda = world.state, world.agenda
    clock = state.clock[0]
    while next_slot(agenda) != NONE:
        slot = next_slot(agenda)
        clock.now_s = max(clock.now_s, agenda.due_s[slot])
        if is_real_shift(terminal) and slot >= terminal.trucks:
            next_up = _resume(terminal, world, slot - terminal.trucks)
        elif state.trucks[slot].job == NONE:
            clock.truck = slot
            if yard_moves_left(terminal, state) and _sent_to_yard(terminal, world):
                continue
            if clock.dispatched < terminal.queue_start[len(state.cranes)]:
                return True
            cancel_event(agenda, slot)
            continue
        elif state.trucks[slot].serving:
            next_up = _leave(terminal, world, slot)
        else:
            next_up = _arrive(terminal, world, slot)
        if next_up != NONE:
            _serve(terminal, future, world, unsigned(next_up))
    return False


@inner_kernel
def yard_moves_left(terminal: Terminal, state: State) -> int:
    """The number of jobs from yard to yard that have no truck yet."""
    quay_jobs = terminal.queue_start[len(state.cranes)]
    return is_real_shift(terminal) * (len(terminal.routes) - quay_jobs - state.clock[0].yard_moves)


@inner_kernel
def dispatch(terminal: Terminal, world: World, candidate: int) -> None:
    """Give the truck that asks an open candidate."""
    assign(terminal, world.state, unsigned(world.state.clock[0].truck), candidate)
    _set_off(terminal, world)


@kernel(allocates=False)
def _sent_to_yard(terminal: Terminal, world: World) -> bool:
    """Give the asking truck a job from yard to yard if no crane needs it, under every policy."""
    if not is_spare(terminal, world.state):
        return False
    assign_yard_move(terminal, world.state, world.state.clock[0].truck)
    _set_off(terminal, world)
    return True


@inner_kernel
def _set_off(terminal: Terminal, world: World) -> None:
    """Start the asking truck on the job that it was just given, and note that in the schedule."""
    clock = world.state.clock[0]
    schedule_arrival(terminal, world, unsigned(clock.truck))
    if len(world.schedule):
        move = world.schedule[world.state.trucks[clock.truck].job]
        move.truck, move.decision = clock.truck, clock.dispatched + clock.yard_moves - 1
        move.dispatched_s = clock.now_s
        move.block = world.state.trucks[clock.truck].block


@inner_kernel
def schedule_arrival(terminal: Terminal, world: World, truck_id: int) -> None:
    """Schedule the truck's arrival at its next stop, once its job and the crane are ready."""
    truck, traffic = world.state.trucks[truck_id], world.agenda.traffic[0]
    arrive_s = truck.arrive_s
    if is_real_shift(terminal) and (traffic.drive_error or traffic.drive_spread):
        now_s = world.state.clock[0].now_s
        arrive_s = now_s + (arrive_s - now_s) * drive_time_ratio(traffic, truck.job, truck.leg)
    arrive_s = max(arrive_s, release_s(terminal, unsigned(truck.job)))
    schedule_event(world.agenda, truck_id, max(arrive_s, terminal.nodes[truck.node].ready_s), False)


@inner_kernel
def _arrive(terminal: Terminal, world: World, truck_id: int) -> int:
    """The truck reaches its stop. Returns the truck that the crane there now serves, or NONE."""
    state, agenda = world.state, world.agenda
    truck = state.trucks[truck_id]
    if is_real_shift(terminal):  # a drive may be quicker than expected
        truck.arrive_s = min(truck.arrive_s, state.clock[0].now_s)
    is_free = state.stations[truck.node].truck == NONE
    if truck.node != truck.crane:
        if is_free and (not is_real_shift(terminal) or agenda.line_front[truck.node] == NONE):
            return truck_id
        join_line(agenda, truck.node, truck_id)
    elif not has_swaps(terminal) and is_free & (state.cranes[truck.crane].first == truck_id):
        return truck_id
    cancel_event(agenda, truck_id)
    may_swap = has_swaps(terminal) and is_free and truck.node == truck.crane
    return _next_at_quay(terminal, world, truck.crane) if may_swap else NONE


@inner_kernel
def _leave(terminal: Terminal, world: World, truck_id: int) -> int:
    """End the truck's service. The result is the truck that the crane serves next, or NONE."""
    state, agenda = world.state, world.agenda
    truck, now_s = state.trucks[truck_id], state.clock[0].now_s
    node, crane = truck.node, truck.crane
    if len(world.schedule):
        world.schedule[truck.job].end_s[truck.leg] = now_s
    end_service(terminal, state, truck_id)
    if truck.job == NONE:
        schedule_event(agenda, truck_id, now_s, True)
    elif is_real_shift(terminal) and truck.node == node:  # for a second lift here it keeps its turn
        truck.arrive_s = agenda.due_s[truck_id] = 0.0  # so that no outside truck came before it
        return truck_id
    else:
        schedule_arrival(terminal, world, truck_id)
    return _next_at_quay(terminal, world, crane) if node == crane else leave_line(agenda, node)


@inner_kernel
def _resume(terminal: Terminal, world: World, node: int) -> int:
    """A crane is free again after `_is_put_off`. Returns its next truck, or NONE."""
    cancel_event(world.agenda, terminal.trucks + node)
    if world.state.stations[node].truck != NONE:
        return NONE
    at_quay = node < len(world.state.cranes)
    return _next_at_quay(terminal, world, node) if at_quay else leave_line(world.agenda, node)


@inner_kernel
def _next_at_quay(terminal: Terminal, world: World, crane: int) -> int:
    """Of the trucks that wait at a quay crane, the first that it may serve, or NONE."""
    state = world.state
    truck_id, turn = state.cranes[crane].first, next_job(terminal, state, crane)
    while truck_id != NONE:
        truck = state.trucks[unsigned(truck_id)]
        turn = min(turn, truck.job)
        if has_swaps(terminal) and not within_window(terminal, turn, truck.job):
            break
        # Trucks that came before the crane was ready all arrive at one moment. Count those whose
        # arrival is due as present, so that the first to be handled does not pass the others.
        arrives = has_swaps(terminal) and world.agenda.due_s[truck_id] <= state.clock[0].now_s
        if (truck.node == crane) & (arrives | (not has_event(world.agenda, truck_id))):
            return truck_id
        truck_id = truck.behind if has_swaps(terminal) else NONE
    return NONE


@inner_kernel
def _serve(terminal: Terminal, future: AnyFuture, world: World, truck_id: int) -> None:
    """Start the truck's service and schedule its end, unless the crane must put it off."""
    truck, now_s = world.state.trucks[truck_id], world.state.clock[0].now_s
    may_wait = is_real_shift(terminal) and len(world.agenda.due_s) > terminal.trucks
    if may_wait and _is_put_off(terminal, world, truck_id):
        return
    begin_service(terminal, world.state, truck_id)
    job, node = unsigned(truck.job), terminal.nodes[truck.node]
    if has_open_ends(terminal):
        # The future has the time at the block that the job had reserved, which may be another.
        reserved = terminal.nodes[terminal.routes[job, truck.leg]]
        length_s = duration_s(future, reserved, job, truck.leg, now_s)
        length_s *= node.service_s / reserved.service_s
    else:
        length_s = duration_s(future, node, job, truck.leg, now_s)
    if is_real_shift(terminal):
        length_s += world.state.stations[truck.node].gantry_s
    schedule_event(world.agenda, truck_id, now_s + length_s, False)
    if len(world.schedule):
        world.schedule[truck.job].start_s[truck.leg] = now_s


@kernel(allocates=False)
def _is_put_off(terminal: Terminal, world: World, truck_id: int) -> bool:
    """Whether a pause, outside trucks or the rest of the crane's cycle come first.

    If so, the truck goes on waiting, and the crane gets an event for the moment when it is free.
    """
    state, agenda = world.state, world.agenda
    truck, now_s = state.trucks[truck_id], state.clock[0].now_s
    node, start_s = terminal.nodes[truck.node], now_s
    if node.rest_s:
        start_s = max(now_s, state.stations[truck.node].since_s)
    if node.outside_per_s:
        free_s, arrived_s = state.stations[truck.node].since_s, agenda.due_s[truck_id]
        start_s = max(
            start_s, outside_trucks_served_s(terminal, agenda, truck.node, free_s, arrived_s)
        )
    start_s = resumes_s(terminal.pauses, node, start_s)
    if start_s == now_s:
        return False
    cancel_event(agenda, truck_id)
    if truck.node != truck.crane:
        join_front_of_line(agenda, truck.node, truck_id)
    schedule_event(agenda, terminal.trucks + truck.node, start_s, False)
    return True
