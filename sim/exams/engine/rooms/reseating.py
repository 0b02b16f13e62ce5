"""Find rooms for all the exams of a move, if need be by sending other exams to other rooms."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.rooms.model import NO_ROOM, ROOM, RoomModel
from sim.exams.engine.rooms.occupancy import ExamRecord, copy_parts, count_seated, suits, uses_room
from sim.exams.engine.rooms.seating import NO_SEATS, draft_rooms, fits
from sim.exams.engine.rooms.state import Occupancy
from sim.exams.engine.state import UNPLACED, PeriodState
from sim.exams.engine.vectors import trailing_zeros
from sim.search import below

MOST_CLEARINGS = 2  # rooms in one move


@inner_kernel
def enqueue(
    model: RoomModel, occupancy: Occupancy, exam: int, source: int, target: int, count: int
) -> int:
    """Take an exam out of its rooms, and append it to the `count` queued. Returns added points."""
    occupancy.queue[count], occupancy.target[exam] = exam, target
    return count_seated(model, occupancy, occupancy.parts, model.exams[exam], source, -1)


@kernel(allocates=False)
def reseat(
    model: RoomModel,
    periods: PeriodState,
    occupancy: Occupancy,
    count: int,
    keeps_rooms: bool,
    wanted: int,
) -> tuple[int, int]:
    """Draft rooms for the `count` queued exams, largest first, and then put all back as they were.

    If an exam does not fit, it clears a room, whose exams join the queue. It does so half the time
    if it fits only at a price. The first exam clears the `wanted` room, unless that is NO_ROOM.
    With `keeps_rooms`, exams take the same rooms in their new period where they can.

    Returns the points of seating them all, or `NO_SEATS`, and the length that the queue grew to.
    """
    done, points = _keep_rooms(model, occupancy, count) if keeps_rooms else (0, 0)
    clearings = MOST_CLEARINGS if len(model.rooms) > 1 else 0
    while done < count:
        exam = _next_largest(model, occupancy, done, count)
        period = occupancy.target[occupancy.queue[done]]
        while True:
            if wanted != NO_ROOM:
                freed, count = _clear(model, periods, occupancy, exam, period, wanted, count)
                points += freed
                clearings -= 1
            price = draft_rooms(model, occupancy, exam, period, wanted, False)
            if wanted != NO_ROOM or clearings <= 0 or not price:
                break
            if price < NO_SEATS and below(periods.random, 2):
                break
            wanted = _room_to_clear(model, exam, period, periods.random)
        if price == NO_SEATS:
            points = NO_SEATS
            break
        points += count_seated(model, occupancy, occupancy.drafts, exam, period, 1)
        done += 1
        wanted = NO_ROOM
    for index in range(count):
        number = occupancy.queue[index]
        exam = model.exams[number]
        if index < done:
            count_seated(model, occupancy, occupancy.drafts, exam, occupancy.target[number], -1)
        count_seated(model, occupancy, occupancy.parts, exam, periods.period[exam.group], 1)
        occupancy.target[number] = UNPLACED
    return points, count


@inner_kernel
def any_room(model: RoomModel, exam: ExamRecord, random: np.ndarray) -> int:
    """A random room among those that are large enough, or the next after it that suits."""
    choices = len(model.rooms) - exam.first_room
    room = exam.first_room + below(random, choices)
    for _ in range(choices):
        if suits(model, exam, room):
            break
        room = room + 1 if room + 1 < len(model.rooms) else exam.first_room
    return room


@inner_kernel
def _room_to_clear(model: RoomModel, exam: ExamRecord, period: int, random: np.ndarray) -> int:
    """One of the exam's earlier rooms, if it has those in this period, or else any."""
    if exam.earlier == period:
        part = exam.first_part + below(random, exam.end_part - exam.first_part)
        if model.earlier_parts[part, ROOM] != NO_ROOM:
            return model.earlier_parts[part, ROOM]
    return any_room(model, exam, random)


@inner_kernel
def _keep_rooms(model: RoomModel, occupancy: Occupancy, count: int) -> tuple[int, int]:
    """Seat the exams whose present rooms are free in their new period, and put them first.

    Returns how many they are, and their points.
    """
    done, points = 0, 0
    for index in range(count):
        number = occupancy.queue[index]
        exam, period = model.exams[number], occupancy.target[number]
        if exam.earlier != period and fits(model, occupancy, occupancy.parts, exam, period):
            copy_parts(occupancy.parts, occupancy.drafts, exam)
            points += count_seated(model, occupancy, occupancy.drafts, exam, period, 1)
            occupancy.queue[index], occupancy.queue[done] = occupancy.queue[done], number
            done += 1
    return done, points


@inner_kernel
def _next_largest(model: RoomModel, occupancy: Occupancy, done: int, count: int) -> ExamRecord:
    """Bring the largest exam that still waits to the queue's place `done`, and return it."""
    queue = occupancy.queue
    for index in range(done + 1, count):
        if model.exams[queue[index]].size > model.exams[queue[done]].size:
            queue[index], queue[done] = queue[done], queue[index]
    return model.exams[queue[done]]


@inner_kernel
def _clear(
    model: RoomModel,
    periods: PeriodState,
    occupancy: Occupancy,
    exam: ExamRecord,
    period: int,
    room: int,
    count: int,
) -> tuple[int, int]:
    """Queue the exams that are in this one's way in the room, or have another length.

    Returns the added points, and the queue's new length.
    """
    cell = occupancy.cells[period, room]
    points = 0
    for word in range(periods.member_bits.shape[1] if cell.exams else 0):
        bits = periods.member_bits[period, word]
        while bits:
            group = model.groups[64 * word + np.intp(trailing_zeros(bits))]
            bits &= bits - np.uint64(1)
            for number in range(group.first_exam, group.end_exam):
                other = model.exams[number]
                differs = other.length != exam.length or other.separate != exam.separate
                if (
                    uses_room(occupancy.parts, other, room)
                    and (exam.alone or cell.free < exam.size or differs)
                    and occupancy.target[number] == UNPLACED
                    and not other.fixed
                ):
                    points += enqueue(model, occupancy, number, period, period, count)
                    count += 1
    return points, count
