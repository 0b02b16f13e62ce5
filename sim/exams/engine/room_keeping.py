"""After a replan's search, the rooms that let the most students stay where they were.

The search counts the cohorts that change rooms, so it cannot tell one displaced student from a
hundred. With the periods settled, each period's rooms are a small integer program.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from sim.exams.engine.seating_program import SeatingProgram
from sim.exams.room_problem import RoomProblem, Seating

SPARE_ROOMS = 15  # the emptiest of a period, which are offered to its displaced students

Seatings = Mapping[int, Seating]  # of the cohorts in one period


def keep_rooms(
    problem: RoomProblem, periods: Sequence[int], seatings: Sequence[Seating]
) -> list[Seating]:
    """Improve the seatings of a valid timetable. A period changes only if more students stay."""
    by_period: dict[int, dict[int, Seating]] = defaultdict(dict)
    for cohort, (exam, _, _) in enumerate(problem.cohorts):
        period = periods[exam]
        if period not in problem.past:
            by_period[period][cohort] = seatings[cohort]
    result = dict(enumerate(seatings))
    with suppress(KeyboardInterrupt):  # as in the search, Ctrl-C keeps the best so far
        for period, found in by_period.items():
            result |= _improved(problem, period, found)
    return list(result.values())


def _improved(problem: RoomProblem, period: int, found: Seatings) -> Seatings:
    """Better seatings for one period's cohorts than the search `found`, or else the same."""
    held = {cohort: _held(problem, cohort, period) for cohort in found}
    if _staying(held, found) == _most_staying(problem, held):
        return found
    best = _best_seatings(problem, period, held, found)
    return best if best and _staying(held, best) > _staying(held, found) else found


def _held(problem: RoomProblem, cohort: int, period: int) -> Seating:
    """The cohort's students who had a place at this time, in each room that it may still have."""
    if problem.earlier.get(problem.cohorts[cohort].exam) != period:
        return {}
    return {
        room: students
        for room, students in problem.earlier_rooms.get(cohort, {}).items()
        if _may_have(problem, cohort, period, room)
    }


def _may_have(problem: RoomProblem, cohort: int, period: int, room: int) -> bool:
    is_open = problem.rooms[room].is_open(period, problem.minutes_in_room(cohort))
    return is_open and room in problem.suitable_rooms[cohort]


def _staying(held: Seatings, seatings: Seatings) -> int:
    """How many students can stay in the rooms that they `held`, under these seatings."""
    return sum(
        min(n, seatings[cohort].get(room, 0)) for cohort in held for room, n in held[cohort].items()
    )


def _most_staying(problem: RoomProblem, held: Seatings) -> int:
    """An upper bound on `_staying`. Most periods reach it, and so need no integer program."""
    sizes = {cohort: len(problem.cohorts[cohort].students) for cohort in held}
    by_cohort = sum(min(sum(rooms.values()), sizes[cohort]) for cohort, rooms in held.items())
    by_room = sum(min(n, problem.rooms[room].seats) for room, n in _loads(held).items())
    return min(by_cohort, by_room)


def _loads(seatings: Seatings) -> dict[int, int]:
    loads: dict[int, int] = defaultdict(int)
    for seating in seatings.values():
        for room, students in seating.items():
            loads[room] += students
    return loads


def _choices(
    problem: RoomProblem, period: int, held: Seatings, found: Seatings
) -> dict[int, list[int]]:
    """The rooms that each cohort may take, which are few, to keep the program small.

    A room is contested if it belongs to a cohort that is new to the period or has displaced
    students. A cohort in such a room is offered all of them and the emptiest others. Any other
    cohort keeps to its own rooms.
    """
    own = {cohort: {*held[cohort], *found[cohort]} for cohort in found}
    loads = _loads(found)
    usable = [number for number, room in enumerate(problem.rooms) if period not in room.closed]
    usable.sort(key=lambda room: loads.get(room, 0) - problem.rooms[room].seats)
    contested = set()
    for cohort, seating in found.items():
        if not held[cohort] or any(seating.get(room, 0) < n for room, n in held[cohort].items()):
            contested |= own[cohort]
    offered = contested.union(usable[:SPARE_ROOMS])
    return {
        cohort: [
            room
            for room in sorted(rooms | offered if rooms & contested else rooms)
            if _may_have(problem, cohort, period, room)
        ]
        for cohort, rooms in own.items()
    }


def _best_seatings(
    problem: RoomProblem, period: int, held: Seatings, found: Seatings
) -> Seatings | None:
    """The fewest displaced students, and then the fewest points for rooms, splits and lengths."""
    choices = _choices(problem, period, held, found)
    # One displaced student outweighs all the points that the period's rooms could cost.
    most_points = max(room.points for room in problem.rooms)
    most_points += problem.split_points + problem.mixed_points + problem.separate_points
    displaced_points = 1 + most_points * sum(problem.most_rooms.get(cohort, 1) for cohort in found)

    program = SeatingProgram(problem)
    cohorts_in = defaultdict(list)
    for cohort, rooms in choices.items():
        program.add_cohort(cohort, rooms, held[cohort], displaced_points)
        for room in rooms:
            cohorts_in[room].append(cohort)
    for room, cohorts in cohorts_in.items():
        program.add_room(room, cohorts)
    program.limit_invigilators()
    values = program.minimise()
    if values is None:
        return None
    return {cohort: program.seating(cohort, rooms, values) for cohort, rooms in choices.items()}
