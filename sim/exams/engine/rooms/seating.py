"""Choose rooms for one exam, and count it into and out of them."""

from typing import Any

import numpy as np

from data.compiled import inner_kernel
from sim.exams.engine.rooms.model import NO_ROOM, ROOM, STUDENTS, RoomModel
from sim.exams.engine.rooms.state import Occupancy

NO_SEATS = 2**40  # the price of an exam that does not fit

ExamRecord = Any  # a record of EXAM, whose fields are attributes only inside kernels


@inner_kernel
def count_seated(
    model: RoomModel,
    occupancy: Occupancy,
    parts: np.ndarray,
    exam: ExamRecord,
    period: int,
    sign: int,
) -> int:
    """Count the exam into the rooms of its `parts` (sign 1), or out of them (sign -1).

    Returns the added points. An exam that is alone takes one seat more than its room has, so that
    nothing else fits there, not even an exam with no students.
    """
    points = 0
    for part in range(exam.first_part, exam.end_part):
        room = parts[part, ROOM]
        if room == NO_ROOM:
            break
        at = np.uintp(period), np.uintp(room)
        cell = occupancy.cells[at]
        alike = occupancy.lengths[at[0], at[1], exam.length]
        cell.free -= sign * (model.rooms[at[1]].seats + 1 if exam.alone else parts[part, STUDENTS])
        # The exam is the only one of its length in the room, and others are there.
        is_new_length = alike == (sign < 0) and cell.exams > alike
        cell.exams += sign
        occupancy.lengths[at[0], at[1], exam.length] = alike + sign
        points += model.rooms[at[1]].points + model.mixed_points * is_new_length
        points += model.split_points * (part > exam.first_part)
    if exam.earlier == period and not _has_earlier_rooms(model, parts, exam):
        points += model.room_change_points
    return sign * points


@inner_kernel
def uses_room(parts: np.ndarray, exam: ExamRecord, room: int) -> bool:
    found = False
    for part in range(exam.first_part, exam.end_part):
        found |= parts[part, ROOM] == room
    return found


@inner_kernel
def _has_earlier_rooms(model: RoomModel, parts: np.ndarray, exam: ExamRecord) -> bool:
    same = True
    for part in range(exam.first_part, exam.end_part):
        same &= uses_room(model.earlier_parts, exam, parts[part, ROOM])
        same &= uses_room(parts, exam, model.earlier_parts[part, ROOM])
    return same


@inner_kernel
def copy_parts(source: np.ndarray, target: np.ndarray, exam: ExamRecord) -> None:
    for part in range(exam.first_part, exam.end_part):
        target[part, ROOM], target[part, STUDENTS] = source[part, ROOM], source[part, STUDENTS]


@inner_kernel
def fits(occupancy: Occupancy, parts: np.ndarray, exam: ExamRecord, period: int) -> bool:
    """Whether the exam has rooms in `parts`, and all of them can take it in this period."""
    fitting = parts[exam.first_part, ROOM] != NO_ROOM
    for part in range(exam.first_part, exam.end_part):
        if parts[part, ROOM] != NO_ROOM:
            fitting &= _free(occupancy, exam, period, parts[part, ROOM]) >= parts[part, STUDENTS]
    return fitting


@inner_kernel
def draft_rooms(
    model: RoomModel, occupancy: Occupancy, exam: ExamRecord, period: int, wanted: int
) -> int:
    """Choose rooms for an exam, and write them into `occupancy.drafts`.

    It prefers its rooms of the earlier timetable, then the `wanted` room (or NO_ROOM), and then the
    cheapest that fits. An exam that may be split fills the emptiest rooms until the rest fits in
    one. Returns the price of the last room plus that of leaving the earlier rooms, or `NO_SEATS`.
    """
    in_earlier_period = exam.earlier == period
    left = exam.size
    if in_earlier_period and fits(occupancy, model.earlier_parts, exam, period):
        copy_parts(model.earlier_parts, occupancy.drafts, exam)
        return 0
    for part in range(exam.first_part, exam.end_part):
        occupancy.drafts[part, ROOM], occupancy.drafts[part, STUDENTS] = NO_ROOM, 0
    for part in range(exam.first_part, exam.end_part):
        is_last = part + 1 == exam.end_part
        price = 0
        if wanted != NO_ROOM and _free(occupancy, exam, period, wanted) >= (left if is_last else 1):
            room = wanted
        else:
            room, price = _cheapest(model, occupancy, exam, period, left)
        if room == NO_ROOM and not is_last:
            room = _emptiest(occupancy, exam, period)
        if room == NO_ROOM:
            break
        students = min(left, _free(occupancy, exam, period, room))
        wanted = NO_ROOM
        occupancy.drafts[part, ROOM], occupancy.drafts[part, STUDENTS] = room, students
        left -= students
        if not left:
            return price + in_earlier_period * model.room_change_points
    return NO_SEATS


@inner_kernel
def _free(occupancy: Occupancy, exam: ExamRecord, period: int, room: int) -> int:
    """The seats that this exam could have in the room. It is negative if it may not be there."""
    cell = occupancy.cells[np.uintp(period), np.uintp(room)]
    return -1 if exam.minutes > cell.minutes or (exam.alone and cell.exams) else cell.free


@inner_kernel
def _cheapest(
    model: RoomModel, occupancy: Occupancy, exam: ExamRecord, period: int, students: int
) -> tuple[int, int]:
    """The cheapest room for so many of the exam's students, and its price. Small rooms win ties."""
    best, least = NO_ROOM, NO_SEATS
    is_split = students < exam.size
    for room in range(0 if is_split else exam.first_room, len(model.rooms)):
        if _free(occupancy, exam, period, room) >= students and not (
            is_split and uses_room(occupancy.drafts, exam, room)
        ):
            mixes = (
                occupancy.cells[period, room].exams
                and not occupancy.lengths[period, room, exam.length]
            )
            price = model.rooms[room].points + (model.mixed_points if mixes else 0)
            if price < least:
                best, least = room, price
            if not price:
                break
    return best, least


@inner_kernel
def _emptiest(occupancy: Occupancy, exam: ExamRecord, period: int) -> int:
    best, most = NO_ROOM, 0
    for room in range(occupancy.cells.shape[1]):
        if _free(occupancy, exam, period, room) > most and not uses_room(
            occupancy.drafts, exam, room
        ):
            best, most = room, _free(occupancy, exam, period, room)
    return best
