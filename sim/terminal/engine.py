"""The discrete-event simulator: trucks arrive, are served, and ask for work."""

from typing import Any, NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.agenda import (
    Agenda,
    book,
    cancel,
    clear,
    is_booked,
    join_line,
    leave_line,
    new_agenda,
    next_truck,
)
from sim.terminal.model import Terminal, duration_s
from sim.terminal.state import (
    NONE,
    State,
    assign,
    begin_service,
    end_service,
    new_state,
    reset_state,
)

MOVE = np.dtype(
    [
        ("truck", "i8"),
        ("decision", "i8"),  # how many tasks were dispatched before this one
        ("dispatched_s", "f8"),
        ("start_s", "f8", 2),  # by leg
        ("end_s", "f8", 2),
    ]
)


class World(NamedTuple):
    """A simulation in progress."""

    state: State
    agenda: Agenda
    schedule: np.ndarray  # one MOVE for each task, or empty if none is kept


def new_world(terminal: Terminal, keep_schedule: bool = False) -> World:
    schedule = np.zeros(len(terminal.routes) if keep_schedule else 0, MOVE)
    return World(new_state(terminal), new_agenda(terminal), schedule)


@inner_kernel
def restart(terminal: Terminal, world: World, seed: int) -> None:
    """Put every truck at the depot at time 0, asking for work."""
    reset_state(terminal, world.state, seed)
    clear(world.agenda)
    for truck in range(terminal.trucks):
        book(world.agenda, truck, 0.0, True)


@inner_kernel
def advance(terminal: Terminal, future: Any, world: World) -> bool:
    """Run until a truck asks for work while a queue is open. False once all work is done."""
    state, agenda = world.state, world.agenda
    clock = state.clock[0]
    while next_truck(agenda) != NONE:
        truck_id = next_truck(agenda)
        truck = state.trucks[truck_id]
        clock.now_s = max(clock.now_s, agenda.due_s[truck_id])
        if truck.task == NONE:
            if clock.dispatched < len(terminal.routes):
                clock.truck = truck_id
                return True
            cancel(agenda, truck_id)
            continue
        next_up = _leave(terminal, world, truck_id) if truck.serving else _arrive(world, truck_id)
        if next_up != NONE:
            _serve(terminal, future, world, next_up)
    return False


@inner_kernel
def dispatch(terminal: Terminal, world: World, crane: int) -> None:
    """Send the truck that asks to the first task of an open queue."""
    clock = world.state.clock[0]
    assign(terminal, world.state, clock.truck, crane)
    book_arrival(terminal, world, clock.truck)
    if len(world.schedule):
        move = world.schedule[world.state.trucks[clock.truck].task]
        move.truck, move.decision = clock.truck, clock.dispatched - 1
        move.dispatched_s = clock.now_s


@inner_kernel
def book_arrival(terminal: Terminal, world: World, truck_id: int) -> None:
    truck = world.state.trucks[truck_id]
    ready_s = terminal.nodes[truck.node].ready_s
    book(world.agenda, truck_id, max(truck.arrive_s, ready_s), False)


@inner_kernel
def _arrive(world: World, truck_id: int) -> int:
    """The truck itself if it is served at once; NONE if it has to wait."""
    state = world.state
    truck = state.trucks[truck_id]
    at_quay = truck.node == truck.crane
    its_turn = not at_quay or state.cranes[truck.crane].first == truck_id
    if its_turn and state.stations[truck.node].truck == NONE:
        return truck_id
    cancel(world.agenda, truck_id)
    if not at_quay:
        join_line(world.agenda, truck.node, truck_id)
    return NONE


@inner_kernel
def _leave(terminal: Terminal, world: World, truck_id: int) -> int:
    """End the truck's service. The result is the truck that the crane serves next, or NONE."""
    state, agenda = world.state, world.agenda
    truck, now_s = state.trucks[truck_id], state.clock[0].now_s
    node, crane = truck.node, truck.crane
    if len(world.schedule):
        world.schedule[truck.task].end_s[truck.leg] = now_s
    end_service(terminal, state, truck_id)
    if truck.task == NONE:
        book(agenda, truck_id, now_s, True)
    else:
        book_arrival(terminal, world, truck_id)
    if node != crane:
        return leave_line(agenda, node)
    first = state.cranes[crane].first
    waits_here = first != NONE and state.trucks[first].node == node and not is_booked(agenda, first)
    return first if waits_here else NONE


@inner_kernel
def _serve(terminal: Terminal, future: Any, world: World, truck_id: int) -> None:
    truck, now_s = world.state.trucks[truck_id], world.state.clock[0].now_s
    begin_service(terminal, world.state, truck_id)
    length_s = duration_s(future, terminal.nodes[truck.node], truck.task, truck.leg, now_s)
    book(world.agenda, truck_id, now_s + length_s, False)
    if len(world.schedule):
        world.schedule[truck.task].start_s[truck.leg] = now_s
