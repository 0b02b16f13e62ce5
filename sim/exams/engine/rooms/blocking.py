"""Find the groups that block an unplaced one from a period, for the construction to eject."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.rooms.model import NO_ROOM, ROOM, STUDENTS, listed
from sim.exams.engine.rooms.occupancy import copy_parts, count_seated, suits
from sim.exams.engine.rooms.reseating import any_room
from sim.exams.engine.rooms.seating import NO_SEATS, draft_rooms
from sim.exams.engine.rooms.state import RoomState
from sim.exams.engine.state import UNPLACED
from sim.search import chance

NOBODY = -1  # the group fits
NO_WAY = -2  # it does not fit, and no ejection would help
PACKING_ATTEMPTS = 8


@kernel(allocates=False)
def next_in_the_way(state: RoomState, group: int, period: int, weight: np.ndarray) -> int:
    """The next group to eject so that this one can have the period, or `NOBODY` or `NO_WAY`.

    It looks at clashes, then the order of exams, then hard limits, and last at seats. For seats it
    picks the group that frees the most of what is lacking, for its weight. With `NOBODY` in the
    way, rooms for the group's exams have been written into their parts.
    """
    model = state.model
    periods = model.periods
    placed = state.periods.period
    if state.periods.neighbours_in[group, period]:
        for edge in range(periods.first_neighbour[group], periods.first_neighbour[group + 1]):
            if placed[periods.neighbour[edge]] == period:
                return int(periods.neighbour[edge])
    for other in listed(model.successors, group):
        if placed[other] != UNPLACED and model.time_rank[placed[other]] <= model.time_rank[period]:
            return int(other)
    for other in listed(model.predecessors, group):
        if placed[other] != UNPLACED and model.time_rank[placed[other]] >= model.time_rank[period]:
            return int(other)
    crowding = _over_a_limit(state, group, period, weight)
    if crowding != NOBODY:
        return crowding
    missing = state.periods.seated[period] + periods.size[group] - periods.seats[period]
    needs_rooms = missing <= 0 and len(model.rooms) > 0
    unseated = _seat_group(state, group, period) if needs_rooms else NOBODY
    if missing <= 0 and unseated == NOBODY:
        return NOBODY
    best, least = NO_WAY, np.inf
    for other, facts in enumerate(model.groups):
        if placed[other] == period and not facts.fixed:
            if missing > 0:
                share_freed = min(periods.size[other], missing) / missing
            else:
                share_freed = _share_freed(state, other, unseated, period)
            price = weight[other] * (1 + chance(state.random) / 4) / (share_freed + 1e-6)
            if price < least:
                best, least = other, price
    return best


@inner_kernel
def _over_a_limit(state: RoomState, group: int, period: int, weight: np.ndarray) -> int:
    """If the group would put a student over a hard limit, that student's lightest group there."""
    limits, periods = state.model.limits, state.model.periods
    for index, window in enumerate(limits.windows):
        if not (window.is_hard and limits.holds[index, period]):
            continue
        for student in listed(limits.students, group):
            if state.loads[index, student] < window.most:
                continue
            best = NO_WAY
            for edge in range(periods.first_neighbour[group], periods.first_neighbour[group + 1]):
                other = int(periods.neighbour[edge])
                if (
                    limits.holds[index, state.periods.period[other]]
                    and not state.model.groups[other].fixed
                    and (best == NO_WAY or weight[other] < weight[best])
                ):
                    for each in listed(limits.students, other):
                        best = other if each == student else best
            return best
    return NOBODY


@inner_kernel
def _seat_group(state: RoomState, group: int, period: int) -> int:
    """Find rooms for all the group's exams. Returns an exam that found none, or `NOBODY`.

    Several exams may fit only if some do without their best room, so later attempts are random.
    """
    facts = state.model.groups[group]
    unseated = NOBODY
    for attempt in range(PACKING_ATTEMPTS if facts.end_exam - facts.first_exam > 1 else 1):
        unseated = _first_unseated(state, group, period, attempt > 0)
        if unseated == NOBODY:
            break
    return unseated


@inner_kernel
def _first_unseated(state: RoomState, group: int, period: int, at_random: bool) -> int:
    """Write rooms into the parts of the group's exams, up to the first that finds none."""
    model, occupancy, facts = state.model, state.occupancy, state.model.groups[group]
    unseated = facts.first_exam
    while unseated < facts.end_exam:
        exam = model.exams[unseated]
        wanted = any_room(model, exam, state.random) if at_random else NO_ROOM
        if draft_rooms(model, occupancy, exam, period, wanted, True) == NO_SEATS:
            break
        copy_parts(occupancy.drafts, occupancy.parts, exam)
        count_seated(model, occupancy, occupancy.parts, exam, period, 1)
        unseated += 1
    for exam in model.exams[facts.first_exam : unseated]:
        count_seated(model, occupancy, occupancy.parts, exam, period, -1)
    return unseated if unseated < facts.end_exam else NOBODY


@inner_kernel
def _share_freed(state: RoomState, group: int, unseated: int, period: int) -> float:
    """How much ejecting the group helps the unseated exam, from 0 to 1.

    It is the largest share that the group frees of the seats that the exam lacks in any one room.
    """
    model, parts, exam = state.model, state.occupancy.parts, state.model.exams[unseated]
    facts = model.groups[group]
    share_freed = 0.0
    first, last = model.exams[facts.first_exam], model.exams[facts.end_exam - 1]
    for part in range(first.first_part, last.end_part):
        room = parts[part, ROOM]
        if room >= exam.first_room and suits(model, exam, room):
            cell = state.occupancy.cells[period, room]
            must_be_emptied = exam.alone or (cell.separate > 0) != exam.separate
            needed = model.rooms[room].seats if must_be_emptied else exam.size
            missing = max(1, needed - cell.free)
            share_freed = max(share_freed, min(1.0, (parts[part, STUDENTS] + 1) / missing))
    return share_freed
