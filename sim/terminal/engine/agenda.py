"""The future event list, and the lines of trucks that wait at the yard cranes.

Each truck and each crane has at most one pending event, so each owns a fixed *slot*: trucks by
their number, and after them the cranes by their node. The earliest event is found with a tournament
tree. That is a complete binary tree with a leaf for each slot, in which every inner entry is the
smaller of its two children. The root is then the next event, and changing one event updates only
the path above its leaf.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.model import TRAFFIC, Terminal
from sim.terminal.engine.state import NONE, copy_rows, unsigned

# Events are ordered by one integer, their rank. From its highest bits down, it packs the time in
# microseconds, whether the event is a request for work, and the slot. So all services at one moment
# are settled before any truck is dispatched, and remaining ties go by number.
MAX_TRUCKS = 2048
_SLOTS = 2 * MAX_TRUCKS
_REQUEST = _SLOTS  # the bit that marks a request for work
_TICK = 2 * _SLOTS  # one unit of time
_NEVER = np.iinfo(np.int64).max  # the rank of a slot that has no event
# Microseconds would overflow a rank after 35 years. So after this time a tick is a millisecond,
# which lasts for another 4,000 years.
_COARSE_S = 1e9
_LAST_TICK = float(_NEVER // _TICK - 1)

# The outside trucks at one yard crane.
OUTSIDE = np.dtype(
    [
        ("came", "i8"),  # how many of them it has taken on
        ("free_s", "f8"),  # when it will have served those
        ("next_s", "f8"),  # when the next one comes
    ]
)


class Agenda(NamedTuple):
    """The pending events. They reveal when services will end, so no policy may see them."""

    ranks: np.ndarray  # the tournament tree, with its root at index 1
    due_s: np.ndarray  # by slot: the time of its event
    # The line at each yard crane is a linked list of trucks.
    next_in_line: np.ndarray  # by truck
    line_front: np.ndarray  # by node
    line_back: np.ndarray  # by node
    traffic: np.ndarray  # one TRAFFIC record
    outside: np.ndarray  # an OUTSIDE record for each node; empty if no outside truck comes


def new_agenda(terminal: Terminal) -> Agenda:
    trucks, nodes = terminal.trucks, len(terminal.nodes)
    has_outside = bool(terminal.nodes["outside_per_s"].any())
    # A crane needs an event of its own only to end a pause, a run of outside trucks, or its cycle.
    cranes_have_events = has_outside or len(terminal.pauses) > 0 or terminal.nodes["rest_s"].any()
    slots = trucks + nodes if cranes_have_events else trucks
    leaves = 1 << (slots - 1).bit_length()  # the next power of two
    return Agenda(
        np.full(2 * leaves, _NEVER),
        np.zeros(slots),
        np.full(trucks, NONE, np.int32),
        np.full(nodes, NONE, np.int32),
        np.full(nodes, NONE, np.int32),
        np.zeros(1, TRAFFIC),
        np.zeros(nodes if has_outside else 0, OUTSIDE),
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
def schedule_event(agenda: Agenda, slot: int, due_s: float, request: bool) -> None:
    """Schedule the slot's event in place of any earlier one. `request` marks a request for work."""
    agenda.due_s[slot] = due_s
    ticks = due_s * 1e6
    if due_s > _COARSE_S:
        ticks = min(_COARSE_S * 1e6 + (due_s - _COARSE_S) * 1e3, _LAST_TICK)
    _set_rank(agenda, slot, int(ticks + 0.5) * _TICK + request * _REQUEST + slot)


@inner_kernel
def cancel_event(agenda: Agenda, slot: int) -> None:
    _set_rank(agenda, slot, _NEVER)


@inner_kernel
def next_slot(agenda: Agenda) -> int:
    """The slot of the earliest event, or NONE if no event is pending."""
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
def join_front_of_line(agenda: Agenda, node: int, truck: int) -> None:
    """Put a truck back at the front of the line, when its service could not start after all."""
    agenda.next_in_line[truck] = agenda.line_front[node]
    if agenda.line_front[node] == NONE:
        agenda.line_back[node] = truck
    agenda.line_front[node] = truck


@inner_kernel
def leave_line(agenda: Agenda, node: int) -> int:
    """Remove and return the truck that has waited longest, or NONE if the line is empty."""
    truck = agenda.line_front[node]
    if truck != NONE:
        agenda.line_front[node] = agenda.next_in_line[truck]
    return truck


@inner_kernel
def has_event(agenda: Agenda, truck: int) -> bool:
    """Whether the truck has a pending event. One that waits at a crane has none."""
    return agenda.ranks[unsigned(len(agenda.ranks) // 2 + truck)] != _NEVER


@inner_kernel
def _set_rank(agenda: Agenda, slot: int, rank: int) -> None:
    """Change a leaf of the tournament tree, and repair the path from there to the root."""
    one = np.uint64(1)  # unsigned, so that numba adds no test for negative indices
    index = np.uint64(len(agenda.ranks) // 2 + slot)
    agenda.ranks[index] = rank
    # The least rank of the siblings passed so far. It is kept apart from `rank`, so that the
    # processor can start to climb before `rank` has been computed.
    others = _NEVER
    while index > one:
        others = min(others, agenda.ranks[index ^ one])
        index >>= one
        agenda.ranks[index] = min(rank, others)
