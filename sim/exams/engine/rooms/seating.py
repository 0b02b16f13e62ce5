"""One exam into and out of its rooms, and the choice of those."""

from typing import Any

import numpy as np

from data.compiled import inner_kernel
from sim.exams.engine.rooms.model import NO_ROOM, ROOM, STUDENTS, RoomModel
from sim.exams.engine.rooms.state import Hall

NO_SEATS = 2**40  # the price of an exam that does not fit

Exam = Any  # a record of EXAM


@inner_kernel
def sit(model: RoomModel, hall: Hall, parts: np.ndarray, exam: Exam, period: int, sign: int) -> int:
    """Count the exam into the rooms of its `parts` (sign 1), or out (-1). Returns added points."""
    points = 0
    for part in range(exam.first_part, exam.end_part):
        room = parts[part, ROOM]
        if room == NO_ROOM:
            break
        at = np.uintp(period), np.uintp(room)
        cell, alike = hall.cells[at], hall.lengths[at[0], at[1], exam.length]
        cell.free -= sign * (model.rooms[at[1]].seats + 1 if exam.alone else parts[part, STUDENTS])
        is_new_length = alike == (sign < 0) and cell.exams > alike
        cell.exams += sign
        hall.lengths[at[0], at[1], exam.length] = alike + sign
        points += model.rooms[at[1]].points + model.mixed_points * is_new_length
        points += model.split_points * (part > exam.first_part)
    if exam.earlier == period and not _has_earlier_rooms(model, parts, exam):
        points += model.room_change_points
    return sign * points


@inner_kernel
def has_room(parts: np.ndarray, exam: Exam, room: int) -> bool:
    found = False
    for part in range(exam.first_part, exam.end_part):
        found |= parts[part, ROOM] == room
    return found


@inner_kernel
def _has_earlier_rooms(model: RoomModel, parts: np.ndarray, exam: Exam) -> bool:
    same = True
    for part in range(exam.first_part, exam.end_part):
        same &= has_room(model.earlier_parts, exam, parts[part, ROOM])
        same &= has_room(parts, exam, model.earlier_parts[part, ROOM])
    return same


@inner_kernel
def copy_parts(source: np.ndarray, target: np.ndarray, exam: Exam) -> None:
    for part in range(exam.first_part, exam.end_part):
        target[part, ROOM], target[part, STUDENTS] = source[part, ROOM], source[part, STUDENTS]


@inner_kernel
def fits(hall: Hall, parts: np.ndarray, exam: Exam, period: int) -> bool:
    fitting = parts[exam.first_part, ROOM] != NO_ROOM
    for part in range(exam.first_part, exam.end_part):
        if parts[part, ROOM] != NO_ROOM:
            fitting &= _free(hall, exam, period, parts[part, ROOM]) >= parts[part, STUDENTS]
    return fitting


@inner_kernel
def draft(model: RoomModel, hall: Hall, exam: Exam, period: int, wanted: int) -> int:
    """Choose rooms: the earlier ones, or the `wanted`, or the cheapest and then smallest that fits.

    An exam that may be split fills the emptiest rooms until the rest fits in one. Returns the price
    of the last room, with that of a change.
    """
    is_back, left = exam.earlier == period, exam.size
    if is_back and fits(hall, model.earlier_parts, exam, period):
        copy_parts(model.earlier_parts, hall.drafts, exam)
        return 0
    for part in range(exam.first_part, exam.end_part):
        hall.drafts[part, ROOM], hall.drafts[part, STUDENTS] = NO_ROOM, 0
    for part in range(exam.first_part, exam.end_part):
        is_last, price = part + 1 == exam.end_part, 0
        if wanted != NO_ROOM and _free(hall, exam, period, wanted) >= (left if is_last else 1):
            room = wanted
        else:
            room, price = _cheapest(model, hall, exam, period, left)
        if room == NO_ROOM and not is_last:
            room = _emptiest(hall, exam, period)
        if room == NO_ROOM:
            break
        students, wanted = min(left, _free(hall, exam, period, room)), NO_ROOM
        hall.drafts[part, ROOM], hall.drafts[part, STUDENTS] = room, students
        left -= students
        if not left:
            return price + is_back * model.room_change_points
    return NO_SEATS


@inner_kernel
def _free(hall: Hall, exam: Exam, period: int, room: int) -> int:
    cell = hall.cells[np.uintp(period), np.uintp(room)]
    return -1 if exam.minutes > cell.minutes or (exam.alone and cell.exams) else cell.free


@inner_kernel
def _cheapest(
    model: RoomModel, hall: Hall, exam: Exam, period: int, students: int
) -> tuple[int, int]:
    best, least, is_split = NO_ROOM, NO_SEATS, students < exam.size
    for room in range(0 if is_split else exam.first_room, len(model.rooms)):
        if _free(hall, exam, period, room) >= students and not (
            is_split and has_room(hall.drafts, exam, room)
        ):
            mixes = hall.cells[period, room].exams and not hall.lengths[period, room, exam.length]
            price = model.rooms[room].points + (model.mixed_points if mixes else 0)
            if price < least:
                best, least = room, price
            if not price:
                break
    return best, least


@inner_kernel
def _emptiest(hall: Hall, exam: Exam, period: int) -> int:
    best, most = NO_ROOM, 0
    for room in range(hall.cells.shape[1]):
        if _free(hall, exam, period, room) > most and not has_room(hall.drafts, exam, room):
            best, most = room, _free(hall, exam, period, room)
    return best
