"""Choose the search that a problem needs, and turn its solutions into checked timetables."""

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


class ExplainedRoomSearch(RoomSearch):
    """The search with rooms, which can also say why a problem has no valid timetable."""

    def why_infeasible(self, has_valid_start: bool) -> str | None:
        return None if has_valid_start else find_cause(self.problem)


AnySearch = ExamSearch | ExplainedRoomSearch


def search_of(problem: ExamProblem, moves: Collection[str] = ()) -> AnySearch:
    """The search for a problem, and for a method that uses these moves.

    The paper's moves exist only in the plain search. A method with those gets that search if the
    problem has no rule that it would miss. It then does not avoid three exams in a day.
    """
    if not isinstance(problem, RoomProblem):
        return ExamSearch(problem)
    plain_moves = [move for move in moves if move not in RoomSearch.MOVES]
    if not plain_moves:
        return ExplainedRoomSearch(problem)
    if needs_room_search(problem):
        raise InputError(
            f"the move {plain_moves[0]!r} knows nothing of rooms, links, extra time, large exams, "
            "penalties or limits; choose a method without the paper's moves"
        )
    return ExamSearch(problem)


def checked(search: AnySearch, solution: np.ndarray) -> Timetable:
    """The solution as a timetable that the checker has judged. A replan's rooms are improved."""
    if not isinstance(search, RoomSearch):
        return check(search.problem, solution.tolist())
    problem = search.problem
    periods, seatings = search.timetable(solution)
    timetable = check(problem, periods, seatings)
    if timetable.feasible and problem.room_change_points:
        return check(problem, periods, keep_rooms(problem, periods, seatings))
    return timetable
