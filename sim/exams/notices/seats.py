"""Who sits where. In a replan, students keep their rooms and seats as far as those remain."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sim.exams.problem import ExamProblem
from sim.exams.published import Sitting
from sim.exams.room_problem import RoomProblem


class Seat(NamedTuple):
    student: int
    exam: int
    room: str  # empty if the problem has no rooms
    number: int  # from 1, in that room and period
    end: datetime


class Layout(NamedTuple):
    """An exam's time, and its students in each room."""

    when: str
    rooms: Mapping[str, int]


Allocation = dict[tuple[int, int], tuple[str, int]]
"""The room and seat number for each student and exam."""


def allocate_seats(
    problem: ExamProblem, layouts: Mapping[int, Layout], earlier: Mapping[tuple[str, str], Sitting]
) -> Allocation:
    """Give every student of the exams in `layouts` a room and a seat number.

    Students keep their `earlier` seats where they can. The others take the lowest free numbers,
    exam by exam, in order of id, from the exam's largest part down. Those with extra time come
    last, so they sit together, and in a split exam's smallest part.
    """
    students_of = _students_in_order(problem)
    kept = _kept_places(problem, layouts, students_of, earlier)
    taken: dict[tuple[str, str], set[int]] = defaultdict(set)  # by time and room
    staying: Counter[tuple[int, str]] = Counter()  # by exam and room
    for (_, exam), (room, number) in kept.items():
        taken[layouts[exam].when, room].add(number)
        staying[exam, room] += 1

    last_number: Counter[tuple[str, str]] = Counter()
    allocation: Allocation = {}
    for exam, (when, rooms) in layouts.items():
        largest_first = sorted(rooms, key=lambda room: -rooms[room])
        vacancies = iter([r for r in largest_first for _ in range(rooms[r] - staying[exam, r])])
        # An invalid timetable may have too few places, and a problem may have no rooms.
        overflow = largest_first[-1] if rooms else ""
        for student in students_of[exam]:
            if (student, exam) in kept:
                room, number = kept[student, exam]
            else:
                room, number = next(vacancies, overflow), 0
            if not number:
                number = last_number[when, room] + 1
                while number in taken[when, room]:
                    number += 1
                last_number[when, room] = number
            allocation[student, exam] = room, number
    return allocation


def _students_in_order(problem: ExamProblem) -> list[list[int]]:
    """Each exam's students, by extra time and then by id. Shorter ids go first: 9, then 10."""
    extra = problem.extra_time if isinstance(problem, RoomProblem) else {}
    ids = problem.enrolments.students
    students_of: list[list[int]] = [[] for _ in problem.exams]
    for student in sorted(range(len(ids)), key=lambda s: (extra.get(s, 0), len(ids[s]), ids[s])):
        for exam in problem.enrolments.by_student[student]:
            students_of[exam].append(student)
    return students_of


def _kept_places(
    problem: ExamProblem,
    layouts: Mapping[int, Layout],
    students_of: Sequence[Sequence[int]],
    earlier: Mapping[tuple[str, str], Sitting],
) -> Allocation:
    """The students who keep their room. The seat number is 0 for one who loses the seat.

    Where a room takes fewer of an exam than before, those with the highest seat numbers leave.
    """
    if not (earlier and isinstance(problem, RoomProblem)):
        return {}
    claims = []
    for exam, layout in layouts.items():
        for student in students_of[exam]:
            was = earlier.get((problem.enrolments.students[student], problem.exams[exam]))
            if was and was.when == layout.when and was.room in layout.rooms:
                claims.append((student, exam, was))
    claims.sort(key=lambda claim: (not claim[2].is_certain, claim[2].seat))
    seats_in = {room.name: room.seats for room in problem.rooms}
    places_left = {exam: dict(layout.rooms) for exam, layout in layouts.items()}
    taken: set[tuple[str, str, int]] = set()
    kept: Allocation = {}
    for student, exam, was in claims:
        is_past = problem.is_past(was.start)  # what has been sat stands, whatever has changed since
        seat = was.when, was.room, was.seat
        if places_left[exam][was.room] > 0 or is_past:
            places_left[exam][was.room] -= 1
            is_free = seat not in taken and (was.seat <= seats_in[was.room] or is_past)
            kept[student, exam] = was.room, was.seat if is_free else 0
            taken.add(seat)
    return kept
