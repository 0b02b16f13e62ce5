"""Rooms for all the exams of a move, if need be by sending others to other rooms."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.rooms.model import NO_ROOM, ROOM, RoomModel
from sim.exams.engine.rooms.seating import NO_SEATS, Exam, copy_parts, draft, fits, has_room, sit
from sim.exams.engine.rooms.state import Hall
from sim.exams.engine.state import UNPLACED, State
from sim.exams.engine.vectors import trailing_zeros
from sim.search import below

MOST_CLEARINGS = 2


@inner_kernel
def enqueue(model: RoomModel, hall: Hall, exam: int, source: int, target: int, count: int) -> int:
    """Take an exam out of its rooms, as the queue's next. Returns the added points."""
    hall.queue[count], hall.target[exam] = exam, target
    return sit(model, hall, hall.parts, model.exams[exam], source, -1)


@kernel(allocates=False)
def reseat(
    model: RoomModel, periods: State, hall: Hall, count: int, keeps_rooms: bool, wanted: int
) -> tuple[int, int]:
    """Draft rooms for the queue, largest first, and then put all back as they were.

    Returns the points of seating it, or `NO_SEATS`, and the length that the queue has grown to.
    """
    done, points = _keep_rooms(model, hall, count) if keeps_rooms else (0, 0)
    clearings = MOST_CLEARINGS if len(model.rooms) > 1 else 0
    while done < count:
        exam = _next_largest(model, hall, done, count)
        period = hall.target[hall.queue[done]]
        while True:
            if wanted != NO_ROOM:
                freed, count = _clear(model, periods, hall, exam, period, wanted, count)
                points, clearings = points + freed, clearings - 1
            price = draft(model, hall, exam, period, wanted)
            if wanted != NO_ROOM or clearings <= 0 or not price:
                break
            if price < NO_SEATS and below(periods.random, 2):
                break
            wanted = _room_to_clear(model, exam, period, periods.random)
        if price == NO_SEATS:
            points = NO_SEATS
            break
        points += sit(model, hall, hall.drafts, exam, period, 1)
        done, wanted = done + 1, NO_ROOM
    for index in range(count):
        number = hall.queue[index]
        exam = model.exams[number]
        if index < done:
            sit(model, hall, hall.drafts, exam, hall.target[number], -1)
        sit(model, hall, hall.parts, exam, periods.period[exam.group], 1)
        hall.target[number] = UNPLACED
    return points, count


@inner_kernel
def any_room(model: RoomModel, exam: Exam, random: np.ndarray) -> int:
    return exam.first_room + below(random, len(model.rooms) - exam.first_room)


@inner_kernel
def _room_to_clear(model: RoomModel, exam: Exam, period: int, random: np.ndarray) -> int:
    if exam.earlier == period:
        part = exam.first_part + below(random, exam.end_part - exam.first_part)
        if model.earlier_parts[part, ROOM] != NO_ROOM:
            return model.earlier_parts[part, ROOM]
    return any_room(model, exam, random)


@inner_kernel
def _keep_rooms(model: RoomModel, hall: Hall, count: int) -> tuple[int, int]:
    """Those whose rooms are free in the new period take them, and come first in the queue."""
    done, points = 0, 0
    for index in range(count):
        number = hall.queue[index]
        exam, period = model.exams[number], hall.target[number]
        if exam.earlier != period and fits(hall, hall.parts, exam, period):
            copy_parts(hall.parts, hall.drafts, exam)
            points += sit(model, hall, hall.drafts, exam, period, 1)
            hall.queue[index], hall.queue[done] = hall.queue[done], number
            done += 1
    return done, points


@inner_kernel
def _next_largest(model: RoomModel, hall: Hall, done: int, count: int) -> Exam:
    queue = hall.queue
    for index in range(done + 1, count):
        if model.exams[queue[index]].size > model.exams[queue[done]].size:
            queue[index], queue[done] = queue[done], queue[index]
    return model.exams[queue[done]]


@inner_kernel
def _clear(
    model: RoomModel, periods: State, hall: Hall, exam: Exam, period: int, room: int, count: int
) -> tuple[int, int]:
    """Those in the exam's way in that room join the queue. Returns added points, and its length."""
    cell, points = hall.cells[period, room], 0
    for word in range(periods.member_bits.shape[1] if cell.exams else 0):
        bits = periods.member_bits[period, word]
        while bits:
            group = model.groups[64 * word + np.intp(trailing_zeros(bits))]
            bits &= bits - np.uint64(1)
            for number in range(group.first_exam, group.end_exam):
                other = model.exams[number]
                if (
                    has_room(hall.parts, other, room)
                    and (exam.alone or cell.free < exam.size or other.length != exam.length)
                    and hall.target[number] == UNPLACED
                    and not other.fixed
                ):
                    points += enqueue(model, hall, number, period, period, count)
                    count += 1
    return points, count
