"""Who sits where. In a replan, students keep their rooms and seats as far as those remain."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sim.exams.notices.id_ranges import id_order
from sim.exams.problem import ExamProblem
from sim.exams.published import Sitting
from sim.exams.room_problem import Cohort, RoomProblem


class Seat(NamedTuple):
    student: int
    exam: int
    room: str  # empty if the problem has no rooms
    number: int  # from 1, in that room and period
    end: datetime


class Layout(NamedTuple):
    """A cohort's time, and its students in each room."""

    when: str
    rooms: Mapping[str, int]


Allocation = dict[tuple[int, int], tuple[str, int]]
"""The room and seat number for each student and exam."""


def allocate_seats(
    problem: ExamProblem, layouts: Mapping[int, Layout], earlier: Mapping[tuple[str, str], Sitting]
) -> Allocation:
    """Give every student of the cohorts in `layouts` a room and a seat number.

    Students keep their `earlier` seats where they can. The others take the lowest free numbers,
    cohort by cohort, in order of id, from the cohort's largest part down. Those with extra time
    come last, so they sit together, and in a split exam's smallest part.
    """
    cohorts = _cohorts_in_order(problem)
    kept = _kept_places(problem, layouts, cohorts, earlier)
    taken: dict[tuple[str, str], set[int]] = defaultdict(set)  # by time and room
    staying: Counter[tuple[int, str]] = Counter()  # by cohort and room
    for (_, cohort), (room, number) in kept.items():
        taken[layouts[cohort].when, room].add(number)
        staying[cohort, room] += 1

    last_number: Counter[tuple[str, str]] = Counter()
    allocation: Allocation = {}
    for cohort, (when, rooms) in layouts.items():
        exam, students, _ = cohorts[cohort]
        largest_first = sorted(rooms, key=lambda room: -rooms[room])
        vacancies = iter([r for r in largest_first for _ in range(rooms[r] - staying[cohort, r])])
        # An invalid timetable may have too few places, and a problem may have no rooms.
        overflow = largest_first[-1] if rooms else ""
        for student in students:
            if (student, cohort) in kept:
                room, number = kept[student, cohort]
            else:
                room, number = next(vacancies, overflow), 0
            if not number:
                number = last_number[when, room] + 1
                while number in taken[when, room]:
                    number += 1
                last_number[when, room] = number
            allocation[student, exam] = room, number
    return allocation


def _cohorts_in_order(problem: ExamProblem) -> list[Cohort]:
    """The cohorts, each with its students in order of extra time and then of id."""
    if not isinstance(problem, RoomProblem):
        problem = RoomProblem(problem.enrolments, problem.periods)
    ids = problem.enrolments.students
    keys = [(problem.extra_time.get(s, 0), id_order(name), name) for s, name in enumerate(ids)]
    return [
        cohort._replace(students=sorted(cohort.students, key=keys.__getitem__))
        for cohort in problem.cohorts
    ]


def _kept_places(
    problem: ExamProblem,
    layouts: Mapping[int, Layout],
    cohorts: Sequence[Cohort],
    earlier: Mapping[tuple[str, str], Sitting],
) -> Allocation:
    """By student and cohort, those who keep their room. The seat is 0 for one who loses that.

    Where a room takes fewer of a cohort than before, those with the highest seat numbers leave.
    """
    if not (earlier and isinstance(problem, RoomProblem)):
        return {}
    seats_in = {room.name: room.seats for room in problem.rooms}
    claims = []
    for cohort, layout in layouts.items():
        exam, students, _ = cohorts[cohort]
        for student in students:
            was = earlier.get((problem.enrolments.students[student], problem.exams[exam]))
            # Since a past exam, a student may have joined or left its separate cohort.
            rooms = seats_in if was and problem.is_past(was.start) else layout.rooms
            if was and was.when == layout.when and was.room in rooms:
                claims.append((student, cohort, was))
    claims.sort(key=lambda claim: (not claim[2].is_certain, claim[2].seat))
    places_left = {cohort: Counter(layout.rooms) for cohort, layout in layouts.items()}
    taken: set[tuple[str, str, int]] = set()
    kept: Allocation = {}
    for student, cohort, was in claims:
        is_past = problem.is_past(was.start)  # what has been sat stands, whatever has changed since
        seat = was.when, was.room, was.seat
        if places_left[cohort][was.room] > 0 or is_past:
            places_left[cohort][was.room] -= 1
            is_free = seat not in taken and (was.seat <= seats_in[was.room] or is_past)
            kept[student, cohort] = was.room, was.seat if is_free else 0
            taken.add(seat)
    return kept
