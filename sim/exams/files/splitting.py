"""Work out over how many rooms each cohort may be split, and whether over several buildings."""

from bisect import bisect_left
from dataclasses import replace
from functools import cache
from itertools import accumulate

from data import TableSource, note
from data.words import counted
from sim.exams.files.office_tables import ExamDetails
from sim.exams.room_problem import RoomProblem

USUAL_MOST_ROOMS = 3


def with_splitting(problem: RoomProblem, details: ExamDetails, rooms: TableSource) -> RoomProblem:
    """Unless told otherwise, a cohort may have three rooms, or one more than it needs.

    If the rooms have buildings, it keeps to one of them, provided that any one could hold it.
    """

    @cache
    def held(suitable: frozenset[int], in_one_building: bool) -> list[list[int]]:
        """For each site, the seats in its largest room, in its largest two, and so on."""
        usable = (r for r in suitable if len(problem.rooms[r].closed) < len(problem.periods))
        return [list(accumulate(seats)) for seats in problem.seats_by_site(usable, in_one_building)]

    def rooms_needed(cohort: int, in_one_building: bool) -> int | None:
        size = len(problem.cohorts[cohort].students)
        sites = held(problem.suitable_rooms[cohort], in_one_building)
        return min(
            (bisect_left(each, size) + 1 for each in sites if each[-1] >= size), default=None
        )

    has_buildings = any(room.building for room in problem.rooms)
    most_rooms, in_one_building, spread = {}, set(), []
    for cohort, (exam, _, _) in enumerate(problem.cohorts):
        given = details.most_rooms.get(problem.exams[exam])
        needed = rooms_needed(cohort, in_one_building=True) if has_buildings else None
        if needed and needed <= (given or needed):
            in_one_building.add(cohort)
        else:
            needed = rooms_needed(cohort, in_one_building=False)
            if has_buildings and needed and needed <= (given or needed):
                spread.append(problem.cohort_name(cohort))
        usual = max(USUAL_MOST_ROOMS, (needed or len(problem.rooms)) + 1)
        most_rooms[cohort] = min(given or usual, len(problem.rooms))
    if spread:
        note(
            rooms,
            f"no one building can hold {counted(len(spread), 'exam')}, such as {spread[0]}, which "
            "may therefore be split between buildings",
        )
    return replace(problem, most_rooms=most_rooms, in_one_building=frozenset(in_one_building))
