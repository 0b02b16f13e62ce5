"""Who sits where, and until when."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from sim.exams.room_problem import RoomProblem
from sim.exams.timetable import Timetable


class Seat(NamedTuple):
    student: int
    exam: int
    room: str  # empty if the problem has no rooms
    number: int  # from 1, in that room and period
    end: datetime


def end_of(timetable: Timetable, exam: int, extra_time: float = 0) -> datetime:
    """An exam of unknown length lasts for its whole period."""
    period = timetable.problem.periods[timetable.periods[exam]]
    minutes = timetable.problem.minutes.get(exam, period.minutes)
    return period.start + timedelta(minutes=math.ceil(round(minutes * (1 + extra_time), 6)))


def seats(timetable: Timetable) -> Iterator[Seat]:
    """Exam by exam, in the order of the students' ids.

    Those with extra time come last, and so sit together, in a split exam's smallest part.
    """
    problem, taken = timetable.problem, Counter[tuple[int, str]]()
    extra = problem.extra_time if isinstance(problem, RoomProblem) else {}
    ids = problem.enrolments.students
    sitting: list[list[int]] = [[] for _ in problem.exams]
    for student in sorted(range(len(ids)), key=lambda s: (extra.get(s, 0), len(ids[s]), ids[s])):
        for exam in problem.enrolments.by_student[student]:
            sitting[exam].append(student)
    for exam, students in enumerate(sitting):
        rooms = sorted(timetable.rooms_of(exam).items(), key=lambda room: -room[1]) or [("", 0)]
        places = (room for room, count in rooms for _ in range(count))
        ends = {share: end_of(timetable, exam, share) for share in {0, *extra.values()}}
        for student in students:
            place = timetable.periods[exam], next(places, rooms[-1][0])
            taken[place] += 1
            yield Seat(student, exam, place[1], taken[place], ends[extra.get(student, 0)])
