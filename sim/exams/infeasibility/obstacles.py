"""Where no timetable is found and nothing is proven: the rules without which one is found."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import inf
from typing import Any

from data.words import counted
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem
from sim.search import SearchProblem, random_state, violations


def find_obstacles(
    problem: ExamProblem,
    search_of: Callable[[ExamProblem], SearchProblem[Any]],
    steps: int,
    seed: int,
) -> list[str]:
    """Each kind of rule is lifted in turn, for a repair of so many steps."""
    found = []
    for words, eased in _eased(problem):
        search = search_of(eased)
        state = search.start(random_state(seed), False)
        search.repair(state, steps)
        if not violations.call(state):
            found.append(words)
    return found


def _eased(problem: ExamProblem) -> Iterator[tuple[str, ExamProblem]]:
    past = problem.past
    sat = {exam: periods for exam, periods in problem.pinned.items() if periods <= past}
    if len(sat) < len(problem.pinned):
        yield "the pins", replace(problem, pinned=sat)
    if any(periods - past for periods in problem.forbidden.values()):
        forbidden = {exam: periods & past for exam, periods in problem.forbidden.items()}
        yield "the forbidden periods", replace(problem, forbidden=forbidden)
    if max(problem.minutes.values(), default=0) > min(p.minutes for p in problem.periods):
        yield "the exams' lengths", replace(problem, minutes={})
    if any(period.seats < inf for period in problem.periods):
        periods = [replace(period, seats=inf) for period in problem.periods]
        yield "the periods' seats", replace(problem, periods=periods)
    if isinstance(problem, RoomProblem):
        yield from _eased_with_rooms(problem)


def _eased_with_rooms(problem: RoomProblem) -> Iterator[tuple[str, RoomProblem]]:
    rooms = problem.rooms
    lifted: dict[str, dict[str, Any]] = {
        "the exams that are together": {"together": ()},
        "the exams that are apart": {"apart": ()},
        "the order of exams": {"in_order": ()},
        "extra time": {"extra_time": {}},
        "the rooms' seats": {"rooms": (), "earlier_rooms": {}},
        "the exams that need a room alone": {"alone": frozenset()},
    }
    for words, changes in lifted.items():
        if getattr(problem, next(iter(changes))):
            eased = replace(problem, **changes)
            yield words, eased if eased.rooms else _unseated(eased)
    if any(room.closed or room.closes_after for room in rooms):
        opened = [replace(room, closed=frozenset(), closes_after={}) for room in rooms]
        yield "the rooms' unavailable times", replace(problem, rooms=opened)
    if min(problem.most_rooms.values(), default=len(rooms)) < len(rooms):
        most_rooms = dict.fromkeys(range(len(problem.exams)), len(rooms))
        yield "the limits on splitting", replace(problem, most_rooms=most_rooms)
    for limit in (limit for limit in problem.limits if limit.points is None):
        others = [each for each in problem.limits if each != limit]
        words = f"the limit of {counted(limit.exams, 'exam')} in {counted(limit.days, 'day')}"
        yield words, replace(problem, limits=others)


def _unseated(problem: RoomProblem) -> RoomProblem:
    return replace(problem, fixed_rooms={exam: {} for exam in problem.fixed_rooms})
