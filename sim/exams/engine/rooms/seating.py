"""Choose rooms for one exam."""

import numpy as np

from data.compiled import inner_kernel
from sim.exams.engine.rooms.model import NO_ROOM, ROOM, STUDENTS, RoomModel
from sim.exams.engine.rooms.occupancy import (
    ExamRecord,
    added_invigilators,
    copy_parts,
    free_seats,
    spare_invigilators,
    supervision_used,
    uses_room,
)
from sim.exams.engine.rooms.state import Occupancy

NO_SEATS = 2**40  # the price of an exam that does not fit
ANY_BUILDING = -1
SUPERVISION_PRICE = 2**16  # above any room's price, for where invigilators are to be saved


@inner_kernel
def fits(
    model: RoomModel, occupancy: Occupancy, parts: np.ndarray, exam: ExamRecord, period: int
) -> bool:
    """Whether the exam has rooms in `parts`, and all of them can take it in this period."""
    fitting = parts[exam.first_part, ROOM] != NO_ROOM
    spare = spare_invigilators(model, occupancy, period)
    for part in range(exam.first_part, exam.end_part):
        room, students = parts[part, ROOM], parts[part, STUDENTS]
        if room != NO_ROOM:
            fitting &= free_seats(model, occupancy, exam, period, room, spare) >= students
            spare -= added_invigilators(model, occupancy, period, room, students)
    return fitting


@inner_kernel
def draft_rooms(
    model: RoomModel,
    occupancy: Occupancy,
    exam: ExamRecord,
    period: int,
    wanted: int,
    saves_invigilators: bool,
) -> int:
    """Choose rooms for an exam, and write them into `occupancy.drafts`.

    It prefers its rooms of the earlier timetable, then the `wanted` room (or NO_ROOM), and then the
    cheapest that fits. With `saves_invigilators`, the cheapest is one that makes the best use of
    them. Returns the price of the last room plus that of leaving the earlier rooms, or `NO_SEATS`.
    """
    in_earlier_period = exam.earlier == period
    if in_earlier_period and fits(model, occupancy, model.earlier_parts, exam, period):
        copy_parts(model.earlier_parts, occupancy.drafts, exam)
        return 0
    # The best first room may be in a building that cannot hold the rest. Then each is tried.
    may_be_split = exam.end_part - exam.first_part > 1
    building = ANY_BUILDING
    while True:
        price = _fill_rooms(model, occupancy, exam, period, wanted, building, saves_invigilators)
        if price != NO_SEATS:
            return price + in_earlier_period * model.room_change_points
        building += 1
        wanted = NO_ROOM
        if not (exam.in_one_building and may_be_split and building < model.buildings):
            return NO_SEATS


@inner_kernel
def _fill_rooms(
    model: RoomModel,
    occupancy: Occupancy,
    exam: ExamRecord,
    period: int,
    wanted: int,
    building: int,
    saves_invigilators: bool,
) -> int:
    """Fill the emptiest rooms until the rest fits in one. Returns its price, or `NO_SEATS`."""
    left = exam.size
    spare = spare_invigilators(model, occupancy, period)
    for part in range(exam.first_part, exam.end_part):
        occupancy.drafts[part, ROOM], occupancy.drafts[part, STUDENTS] = NO_ROOM, 0
    for part in range(exam.first_part, exam.end_part):
        is_last = part + 1 == exam.end_part
        price = 0
        least = left if is_last else 1
        if wanted != NO_ROOM and free_seats(model, occupancy, exam, period, wanted, spare) >= least:
            room = wanted
        else:
            room, price = _cheapest(
                model, occupancy, exam, period, left, building, spare, saves_invigilators
            )
        if room == NO_ROOM and not is_last:
            room = _emptiest(model, occupancy, exam, period, building, spare)
        if room == NO_ROOM:
            break
        students = min(left, free_seats(model, occupancy, exam, period, room, spare))
        wanted = NO_ROOM
        occupancy.drafts[part, ROOM], occupancy.drafts[part, STUDENTS] = room, students
        left -= students
        if not left:
            return price
        spare -= added_invigilators(model, occupancy, period, room, students)
        if exam.in_one_building:
            building = model.rooms[room].building
    return NO_SEATS


@inner_kernel
def _cheapest(
    model: RoomModel,
    occupancy: Occupancy,
    exam: ExamRecord,
    period: int,
    students: int,
    building: int,
    spare: int,
    saves_invigilators: bool,
) -> tuple[int, int]:
    """The cheapest room for so many of the exam's students, and its price. Small rooms win ties."""
    best, least = NO_ROOM, NO_SEATS
    is_split = students < exam.size
    for room in range(0 if is_split else exam.first_room, len(model.rooms)):
        if (
            occupancy.cells[period, room].free >= students  # this quick test rules out most rooms
            and free_seats(model, occupancy, exam, period, room, spare) >= students
            and _is_in(model, room, building)
            and not (is_split and uses_room(occupancy.drafts, exam, room))
        ):
            price = model.rooms[room].points
            if occupancy.cells[period, room].exams:
                price += 0 if occupancy.lengths[period, room, exam.length] else model.mixed_points
            elif exam.separate:
                price += model.separate_points
            if saves_invigilators and model.most_invigilators:
                used = supervision_used(model, occupancy, period, room, students)
                price += SUPERVISION_PRICE * used
            if price < least:
                best, least = room, price
            if not price:
                break
    return best, least


@inner_kernel
def _emptiest(
    model: RoomModel, occupancy: Occupancy, exam: ExamRecord, period: int, building: int, spare: int
) -> int:
    best, most = NO_ROOM, 0
    for room in range(len(model.rooms)):
        if _is_in(model, room, building):
            free = free_seats(model, occupancy, exam, period, room, spare)
            if free > most and not uses_room(occupancy.drafts, exam, room):
                best, most = room, free
    return best


@inner_kernel
def _is_in(model: RoomModel, room: int, building: int) -> bool:
    return building == ANY_BUILDING or model.rooms[room].building == building
