"""Which group to eject next, so that an unplaced one can have a period."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.rooms.model import NO_ROOM, ROOM, STUDENTS, listed
from sim.exams.engine.rooms.reseating import any_room
from sim.exams.engine.rooms.seating import NO_SEATS, copy_parts, draft, sit
from sim.exams.engine.rooms.state import RoomState
from sim.exams.engine.state import UNPLACED
from sim.search import chance

NOBODY, NO_WAY = -1, -2
PACKING_ATTEMPTS = 8


@kernel(allocates=False)
def next_in_the_way(state: RoomState, group: int, period: int, weight: np.ndarray) -> int:
    """With `NOBODY` in the way, the parts of the group's exams hold their rooms."""
    model, periods, placed = state.model, state.model.periods, state.periods.period
    if state.periods.rivals_in[group, period]:
        for link in range(periods.first_rival[group], periods.first_rival[group + 1]):
            if placed[periods.rival[link]] == period:
                return int(periods.rival[link])
    for other in listed(model.later, group):
        if placed[other] != UNPLACED and model.turn[placed[other]] <= model.turn[period]:
            return int(other)
    for other in listed(model.sooner, group):
        if placed[other] != UNPLACED and model.turn[placed[other]] >= model.turn[period]:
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
                use = min(periods.size[other], missing) / missing
            else:
                use = _use_of_lifting(state, other, unseated, period)
            price = weight[other] * (1 + chance(state.random) / 4) / (use + 1e-6)
            if price < least:
                best, least = other, price
    return best


@inner_kernel
def _over_a_limit(state: RoomState, group: int, period: int, weight: np.ndarray) -> int:
    """The lightest other group of a student for whom this one would break a hard limit."""
    limits, periods = state.model.limits, state.model.periods
    for index, window in enumerate(limits.windows):
        if not (window.is_hard and limits.holds[index, period]):
            continue
        for student in listed(limits.students, group):
            if state.loads[index, student] < window.most:
                continue
            best = NO_WAY
            for link in range(periods.first_rival[group], periods.first_rival[group + 1]):
                other = int(periods.rival[link])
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
    """Returns an exam that found no room. Several may pack only in other than their best rooms."""
    facts, unseated = state.model.groups[group], NOBODY
    for attempt in range(PACKING_ATTEMPTS if facts.end_exam - facts.first_exam > 1 else 1):
        unseated = _first_unseated(state, group, period, attempt > 0)
        if unseated == NOBODY:
            break
    return unseated


@inner_kernel
def _first_unseated(state: RoomState, group: int, period: int, at_random: bool) -> int:
    """Write rooms into the parts of the group's exams, up to the first that finds none."""
    model, hall, facts = state.model, state.hall, state.model.groups[group]
    unseated = facts.first_exam
    while unseated < facts.end_exam:
        exam = model.exams[unseated]
        wanted = any_room(model, exam, state.random) if at_random else NO_ROOM
        if draft(model, hall, exam, period, wanted) == NO_SEATS:
            break
        copy_parts(hall.drafts, hall.parts, exam)
        sit(model, hall, hall.parts, exam, period, 1)
        unseated += 1
    for exam in model.exams[facts.first_exam : unseated]:
        sit(model, hall, hall.parts, exam, period, -1)
    return unseated if unseated < facts.end_exam else NOBODY


@inner_kernel
def _use_of_lifting(state: RoomState, group: int, unseated: int, period: int) -> float:
    """The largest share that it frees of what the exam lacks in any one room."""
    model, parts, exam = state.model, state.hall.parts, state.model.exams[unseated]
    use, facts = 0.0, state.model.groups[group]
    first, last = model.exams[facts.first_exam], model.exams[facts.end_exam - 1]
    for part in range(first.first_part, last.end_part):
        room = parts[part, ROOM]
        if room >= exam.first_room:
            needed = model.rooms[room].seats if exam.alone else exam.size
            missing = max(1, needed - state.hall.cells[period, room].free)
            use = max(use, min(1.0, (parts[part, STUDENTS] + 1) / missing))
    return use
