"""A solution of the search, in the problem's own numbers."""

import numpy as np

from sim.exams.engine.model import shared_students
from sim.exams.engine.rooms.groups import exam_periods
from sim.exams.engine.rooms.model import NO_ROOM, Numbering, RoomModel
from sim.exams.engine.state import UNPLACED
from sim.exams.room_problem import RoomProblem


def decode(
    problem: RoomProblem, model: RoomModel, numbering: Numbering, solution: np.ndarray
) -> tuple[list[int], list[dict[int, int]]]:
    parts = solution[len(model.groups) :].reshape(-1, 2).tolist()
    periods = np.full(len(problem.exams), UNPLACED)
    periods[numbering.exams] = solution[model.exams["group"]]
    seatings: list[dict[int, int]] = [{} for _ in periods]
    for exam, facts in zip(numbering.exams, model.exams, strict=True):
        own = parts[facts["first_part"] : facts["end_part"]] if periods[exam] != UNPLACED else []
        seatings[exam] = {numbering.rooms[room]: n for room, n in own if room != NO_ROOM}
    if (periods == UNPLACED).any():
        _force_in(problem, periods, seatings)
    return periods.tolist(), seatings


def _force_in(problem: RoomProblem, periods: np.ndarray, seatings: list[dict[int, int]]) -> None:
    """In a best attempt, an exam with no place goes where fewest clash, in the emptiest room."""
    shared, allowed = shared_students(problem), exam_periods(problem)
    places = range(len(problem.periods))
    free = np.array(
        [[room.seats * (p not in room.closed) for room in problem.rooms] for p in places]
    )
    for period, seating in zip(periods, seatings, strict=True):
        for room, students in seating.items():
            free[period, room] -= students
    for exam in np.flatnonzero(periods == UNPLACED).tolist():
        clashes = np.bincount(periods + 1, shared[[exam]].toarray()[0], len(places) + 1)[1:]
        pins = problem.pinned.get(exam, places)
        barred = problem.forbidden.get(exam, ())
        elsewhere = np.array([p not in pins or p in barred for p in places])
        periods[exam] = period = np.lexsort([-free.sum(1), clashes, ~allowed[exam], elsewhere])[0]
        if problem.rooms:
            room, size = int(free[period].argmax()), int(problem.enrolments.sizes[exam])
            seatings[exam] = {room: size}
            free[period, room] -= size
