"""Count an exam into and out of its rooms, and say what a room could still take."""

from typing import Any

import numpy as np

from data.compiled import inner_kernel
from sim.exams.engine.rooms.model import ANY_ROOM, NO_ROOM, ROOM, STUDENTS, RoomModel
from sim.exams.engine.rooms.state import Occupancy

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
        points += model.separate_points * (exam.separate & (cell.separate == (sign < 0)))
        cell.separate += sign * exam.separate
        if model.most_invigilators:
            students = sign * parts[part, STUDENTS]
            added = added_invigilators(model, occupancy, period, room, students)
            occupancy.invigilators[period] += added
            cell.students += students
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
def suits(model: RoomModel, exam: ExamRecord, room: int) -> bool:
    """Whether the exam's pin and its students' needs allow the room."""
    return exam.suitable == ANY_ROOM or model.suitable[exam.suitable, room]


@inner_kernel
def free_seats(
    model: RoomModel, occupancy: Occupancy, exam: ExamRecord, period: int, room: int, spare: int
) -> int:
    """The seats that this exam could have in the room, with `spare` more invigilators.

    The result is negative if the exam may not be there at all.
    """
    cell = occupancy.cells[np.uintp(period), np.uintp(room)]
    if (
        exam.minutes > cell.minutes
        or (exam.alone and cell.exams)
        or cell.separate != cell.exams * exam.separate
        or not suits(model, exam, room)
    ):
        return -1
    if model.most_invigilators:
        invigilators = _invigilators(model, cell.students) + spare
        return min(cell.free, invigilators * model.students_per_invigilator - cell.students)
    return cell.free


@inner_kernel
def spare_invigilators(model: RoomModel, occupancy: Occupancy, period: int) -> int:
    return model.most_invigilators - occupancy.invigilators[np.uintp(period)]


@inner_kernel
def added_invigilators(
    model: RoomModel, occupancy: Occupancy, period: int, room: int, students: int
) -> int:
    """How many more the room needs if so many students join it. With no limit, this is 0."""
    if not model.most_invigilators:
        return 0
    present = occupancy.cells[period, room].students
    return _invigilators(model, present + students) - _invigilators(model, present)


@inner_kernel
def supervision_used(
    model: RoomModel, occupancy: Occupancy, period: int, room: int, students: int
) -> int:
    """What it costs in invigilators to seat more students here, as students they could supervise.

    Those for whom the room has no seats count twice, since no later exam can make use of them.
    """
    added = added_invigilators(model, occupancy, period, room, students)
    if not added:
        return 0
    needed = _invigilators(model, occupancy.cells[period, room].students + students)
    wasted = max(0, needed * model.students_per_invigilator - model.rooms[room].seats)
    return added * model.students_per_invigilator + wasted


@inner_kernel
def _invigilators(model: RoomModel, students: int) -> int:
    return (students + model.students_per_invigilator - 1) // model.students_per_invigilator
