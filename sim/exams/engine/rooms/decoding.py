"""Turn a solution of the search with rooms back into the problem's own numbering."""

import numpy as np

from sim.exams.constraints import shared_students
from sim.exams.engine.rooms.groups import exam_periods
from sim.exams.engine.rooms.model import NO_ROOM, Numbering, RoomModel
from sim.exams.engine.state import UNPLACED
from sim.exams.room_problem import RoomProblem


def decode(
    problem: RoomProblem, model: RoomModel, numbering: Numbering, solution: np.ndarray
) -> tuple[list[int], list[dict[int, int]]]:
    """Each exam's period, and each cohort's students in each of its rooms."""
    parts = solution[len(model.groups) :].reshape(-1, 2).tolist()
    periods = np.full(len(problem.exams), UNPLACED)
    seatings: list[dict[int, int]] = [{} for _ in problem.cohorts]
    for cohort, facts in zip(numbering.cohorts, model.exams, strict=True):
        periods[problem.cohorts[cohort].exam] = period = solution[facts["group"]]
        own = parts[facts["first_part"] : facts["end_part"]] if period != UNPLACED else []
        seatings[cohort] = {numbering.rooms[room]: n for room, n in own if room != NO_ROOM}
    if (periods == UNPLACED).any():
        _force_in(problem, periods, seatings)
    return periods.tolist(), seatings


def _force_in(problem: RoomProblem, periods: np.ndarray, seatings: list[dict[int, int]]) -> None:
    """Put each unplaced exam where it does least harm, so that a best attempt can be written."""
    shared = shared_students(problem)
    allowed = exam_periods(problem)
    every = range(len(problem.periods))
    free = np.array([[0 if p in r.closed else r.seats for r in problem.rooms] for p in every])
    for cohort, seating in zip(problem.cohorts, seatings, strict=True):
        for room, students in seating.items():
            free[periods[cohort.exam], room] -= students
    for exam in np.flatnonzero(periods == UNPLACED).tolist():
        # The first bin holds the students shared with exams that are unplaced.
        clashes = np.bincount(periods + 1, shared[[exam]].toarray()[0], len(every) + 1)[1:]
        pins = problem.pinned.get(exam, every)
        forbidden = problem.forbidden.get(exam, ())
        is_ruled_out = np.array([p not in pins or p in forbidden for p in every])
        # The last key matters most.
        period = np.lexsort([-free.sum(1), clashes, ~allowed[exam], is_ruled_out])[0]
        periods[exam] = period
        for number in problem.cohorts_of[exam] if problem.rooms else ():
            rooms = sorted(problem.suitable_rooms[number] or range(len(problem.rooms)))
            if number != exam:  # the exam's two cohorts are better in different rooms
                rooms = [room for room in rooms if room not in seatings[exam]] or rooms
            emptiest = rooms[free[period, rooms].argmax()]
            size = len(problem.cohorts[number].students)
            seatings[number] = {emptiest: size}
            free[period, emptiest] -= size
