"""Find which kinds of rule stop the search, when it has no timetable and no proof of why."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import inf
from typing import Any

from data.words import counted
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem, Seating
from sim.search import SearchProblem, random_state, violations


def find_obstacles(
    problem: ExamProblem,
    search_of: Callable[[ExamProblem], SearchProblem[Any]],
    steps: int,
    seed: int,
) -> list[str]:
    """Lift each kind of rule in turn, and name those without which a repair succeeds in `steps`."""
    found = []
    for words, eased in _eased(problem):
        search = search_of(eased)
        state = search.start(random_state(seed), at_random=False)
        search.repair(state, steps)
        if not violations.call(state):
            found.append(words)
    return found


def _eased(problem: ExamProblem) -> Iterator[tuple[str, ExamProblem]]:
    """For each kind of rule that the problem has, its name and the problem without it.

    The pins and forbidden periods that enforce the replanning date are never lifted.
    """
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
    if problem.together:
        yield "the exams that are together", replace(problem, together=())
    if problem.apart:
        yield "the exams that are apart", replace(problem, apart=())
    if problem.in_order:
        yield "the order of exams", replace(problem, in_order=())
    if problem.extra_time:
        yield "extra time", replace(problem, extra_time={})
    if rooms:
        unseated: dict[int, Seating] = {exam: {} for exam in problem.fixed_rooms}
        yield "the rooms' seats", replace(problem, rooms=(), earlier_rooms={}, fixed_rooms=unseated)
    if problem.alone:
        yield "the exams that need a room alone", replace(problem, alone=frozenset())
    if problem.has_closures:
        opened = [replace(room, closed=frozenset(), closes_after={}) for room in rooms]
        yield "the rooms' unavailable times", replace(problem, rooms=opened)
    if min(problem.most_rooms.values(), default=len(rooms)) < len(rooms):
        most_rooms = dict.fromkeys(range(len(problem.cohorts)), len(rooms))
        yield "the limits on splitting", replace(problem, most_rooms=most_rooms)
    if problem.room_pins:
        yield "the pins to rooms", replace(problem, room_pins={})
    if problem.in_one_building:
        yield "keeping each exam in one building", replace(problem, in_one_building=frozenset())
    if problem.separate:
        yield "the separate rooms", replace(problem, separate=frozenset())
    if problem.kinds_needed:
        yield "the kinds of room that students need", replace(problem, kinds_needed={})
    if problem.most_invigilators:
        yield "the limit on invigilators", replace(problem, most_invigilators=None)
    for limit in problem.hard_limits:
        others = [each for each in problem.limits if each != limit]
        name = f"the limit of {counted(limit.exams, 'exam')} in {counted(limit.days, 'day')}"
        yield name, replace(problem, limits=others)
