"""Which model searches a problem, and what its solutions are as timetables."""

from collections.abc import Collection

import numpy as np

from data import InputError
from sim.exams.checker import check
from sim.exams.engine.room_keeping import keep_rooms
from sim.exams.engine.rooms.search import RoomSearch
from sim.exams.engine.search import ExamSearch
from sim.exams.files.office import needs_room_search
from sim.exams.infeasibility.causes import find_cause
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem
from sim.exams.timetable import Timetable


class OfficeSearch(RoomSearch):
    def why_infeasible(self, has_valid_start: bool) -> str | None:
        return None if has_valid_start else find_cause(self.problem)


AnySearch = ExamSearch | OfficeSearch


def search_of(problem: ExamProblem, moves: Collection[str] = ()) -> AnySearch:
    """Moves of the plain model alone get that model, which does not avoid three exams in a day."""
    if not isinstance(problem, RoomProblem):
        return ExamSearch(problem)
    if not (foreign := [move for move in moves if move not in RoomSearch.MOVES]):
        return OfficeSearch(problem)
    if needs_room_search(problem):
        raise InputError(
            f"the move {foreign[0]!r} knows nothing of rooms, links, extra time, large exams or "
            "limits; choose a method without the paper's moves"
        )
    return ExamSearch(problem)


def checked(search: AnySearch, solution: np.ndarray) -> Timetable:
    if not isinstance(search, RoomSearch):
        return check(search.problem, solution.tolist())
    problem, (periods, seatings) = search.problem, search.timetable(solution)
    timetable = check(problem, periods, seatings)
    if timetable.feasible and problem.room_change_points:
        return check(problem, periods, keep_rooms(problem, periods, seatings))
    return timetable
