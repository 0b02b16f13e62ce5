"""The pending events, one for each truck and crane at most, and the lines at yard cranes."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.model import TRAFFIC, Terminal
from sim.terminal.engine.state import NONE, copy_rows, unsigned

# An event's rank packs its time in microseconds, whether it is a request for work, and its slot:
# a truck's number, or after those a node's. So simultaneous services are all settled before anyone
# is dispatched, and ties go by number.
MAX_TRUCKS = 2048
_SLOTS = _REQUEST = 2 * MAX_TRUCKS
_TICK = 2 * _SLOTS
_NEVER = np.iinfo(np.int64).max
# Microseconds would overflow it after 35 years. From here it counts milliseconds, for 4,000 more.
_COARSE_S, _LAST_TICK = 1e9, float(_NEVER // _TICK - 1)

OUTSIDE = np.dtype(
    [
        ("came", "i8"),  # outside trucks that this yard crane has taken on
        ("free_s", "f8"),  # when it is through with those
        ("next_s", "f8"),  # when the next one comes
    ]
)


class Agenda(NamedTuple):
    """It knows when the services under way will end, so no policy gets it."""

    ranks: np.ndarray  # a tournament tree: each entry is the least of its two children
    due_s: np.ndarray  # by slot
    next_in_line: np.ndarray  # by truck
    line_front: np.ndarray  # by node
    line_back: np.ndarray
    traffic: np.ndarray  # one TRAFFIC
    outside: np.ndarray  # by node; empty if no outside truck comes


def new_agenda(terminal: Terminal) -> Agenda:
    trucks, nodes = terminal.trucks, len(terminal.nodes)
    has_outside = bool(terminal.nodes["outside_per_s"].any())
    slots = trucks + (nodes if has_outside or len(terminal.pauses) else 0)
    leaves = 1 << (slots - 1).bit_length()
    return Agenda(
        np.full(2 * leaves, _NEVER),
        np.zeros(slots),
        np.full(trucks, NONE, np.int32),
        np.full(nodes, NONE, np.int32),
        np.full(nodes, NONE, np.int32),
        np.zeros(1, TRAFFIC),
        np.zeros(nodes * has_outside, OUTSIDE),
    )


@inner_kernel
def clear(agenda: Agenda) -> None:
    agenda.ranks.fill(_NEVER)
    agenda.line_front.fill(NONE)


@inner_kernel
def copy_agenda(source: Agenda, target: Agenda) -> None:
    copy_rows(source.ranks, target.ranks)
    copy_rows(source.due_s, target.due_s)
    copy_rows(source.next_in_line, target.next_in_line)
    copy_rows(source.line_front, target.line_front)
    copy_rows(source.line_back, target.line_back)
    copy_rows(source.traffic, target.traffic)
    copy_rows(source.outside, target.outside)


@inner_kernel
def book(agenda: Agenda, slot: int, due_s: float, request: bool) -> None:
    agenda.due_s[slot] = due_s
    ticks = due_s * 1e6
    if due_s > _COARSE_S:
        ticks = min(_COARSE_S * 1e6 + (due_s - _COARSE_S) * 1e3, _LAST_TICK)
    _set_rank(agenda, slot, int(ticks + 0.5) * _TICK + request * _REQUEST + slot)


@inner_kernel
def cancel(agenda: Agenda, slot: int) -> None:
    _set_rank(agenda, slot, _NEVER)


@inner_kernel
def next_slot(agenda: Agenda) -> int:
    """Whose event is first, or NONE."""
    rank = agenda.ranks[1]
    return NONE if rank == _NEVER else rank & (_SLOTS - 1)


@inner_kernel
def join_line(agenda: Agenda, node: int, truck: int) -> None:
    agenda.next_in_line[truck] = NONE
    if agenda.line_front[node] == NONE:
        agenda.line_front[node] = truck
    else:
        agenda.next_in_line[agenda.line_back[node]] = truck
    agenda.line_back[node] = truck


@inner_kernel
def head_line(agenda: Agenda, node: int, truck: int) -> None:
    """Put a truck that was called back at the front."""
    agenda.next_in_line[truck] = agenda.line_front[node]
    if agenda.line_front[node] == NONE:
        agenda.line_back[node] = truck
    agenda.line_front[node] = truck


@inner_kernel
def leave_line(agenda: Agenda, node: int) -> int:
    """The truck that has waited longest, or NONE."""
    truck = agenda.line_front[node]
    if truck != NONE:
        agenda.line_front[node] = agenda.next_in_line[truck]
    return truck


@inner_kernel
def is_booked(agenda: Agenda, truck: int) -> bool:
    return agenda.ranks[unsigned(len(agenda.ranks) // 2 + truck)] != _NEVER


@inner_kernel
def _set_rank(agenda: Agenda, slot: int, rank: int) -> None:
    one = np.uint64(1)  # unsigned, so that numba adds no test for negative indices
    index = np.uint64(len(agenda.ranks) // 2 + slot)
    agenda.ranks[index], others = rank, _NEVER  # apart, so that the climb needn't wait for `rank`
    while index > one:
        others = min(others, agenda.ranks[index ^ one])
        index >>= one
        agenda.ranks[index] = min(rank, others)
