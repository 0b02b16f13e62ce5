"""A timetable as the columns of three tables: by exam, by student and by seat."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sim.exams import Timetable
from sim.exams.notices.seats import Seat
from sim.exams.room_problem import RoomProblem

Cell = str | int | None
Columns = dict[str, Sequence[Cell]]

FAULTS_IN_A_CELL = 5


class Part(NamedTuple):
    """One room of one exam."""

    room: str
    students: int
    is_separate: bool


def in_time_order(timetable: Timetable, exams: Iterable[int]) -> list[int]:
    return sorted(exams, key=lambda exam: (timetable.starts[exam], exam))


def exam_columns(timetable: Timetable) -> Columns:
    """The timetable itself, with a row for each exam, or for each exam and room."""
    problem = timetable.problem
    exams, rooms, students, separate = [], [], [], []
    for exam in in_time_order(timetable, range(len(problem.exams))):
        for room, count, is_separate in parts_of(timetable, exam):
            exams.append(exam)
            rooms.append(room)
            students.append(count)
            separate.append("yes" if is_separate else "")

    columns = _exam_and_time(timetable, exams)
    if problem.has_dates:
        columns["end"] = [f"{timetable.end_of(exam):%H:%M}" for exam in exams]
    if any(rooms):
        columns["room"] = rooms
    columns["students"] = students
    if any(separate):
        columns["separate_room"] = separate
    if problem.earlier:
        changes = exam_changes(timetable)
        columns["change"] = [changes.get(exam, "") for exam in exams]
    if problem.has_dates:
        columns["calendar_id"] = [problem.calendar_id] * len(exams)
    if not timetable.feasible:
        faults = defaultdict(list)
        for fault in timetable.faults:
            for exam in fault.exams:
                faults[exam].append(fault.message)
        columns["invalid"] = ["; ".join(faults[exam][:FAULTS_IN_A_CELL]) for exam in exams]
    return columns


def student_columns(timetable: Timetable) -> Columns:
    """Each student's exams, in order of time."""
    starts = timetable.starts
    seats = sorted(timetable.seats, key=lambda seat: (seat.student, starts[seat.exam]))
    return _sittings(timetable, seats)


def seat_columns(timetable: Timetable) -> Columns:
    """The same rows for invigilators, by time, room and seat, and with those columns first."""
    starts = timetable.starts
    seats = sorted(timetable.seats, key=lambda seat: (starts[seat.exam], seat.room, seat.number))
    columns = _sittings(timetable, seats)
    leading = ("period", "date", "start", "room", "seat")
    return {name: columns[name] for name in leading if name in columns} | columns


def parts_of(timetable: Timetable, exam: int) -> list[Part]:
    """An exam with no room has all its students under the empty name."""
    problem = timetable.problem
    cohorts = problem.cohorts if isinstance(problem, RoomProblem) else ()
    parts = [
        Part(room, students, cohorts[cohort].is_separate)
        for cohort in timetable.cohorts_of(exam)
        for room, students in timetable.rooms_of(cohort).items()
    ]
    return parts or [Part("", int(problem.enrolments.sizes[exam]), False)]


def exam_changes(timetable: Timetable) -> dict[int, str]:
    """The greatest change to each exam that has one. Later entries here replace earlier ones."""
    new = set(range(len(timetable.periods))) - set(timetable.problem.earlier)
    return {
        **dict.fromkeys(timetable.end_changed, "end"),
        **dict.fromkeys(new, "new"),
        **dict.fromkeys(timetable.moved, "moved"),
        **dict.fromkeys(timetable.room_changed, "room"),
    }


def _sittings(timetable: Timetable, seats: Sequence[Seat]) -> Columns:
    problem = timetable.problem
    columns: Columns = {"student": [problem.enrolments.students[seat.student] for seat in seats]}
    columns |= _exam_and_time(timetable, [seat.exam for seat in seats])
    if problem.has_dates:
        # Each time is formatted once, since there may be hundreds of thousands of rows.
        ends = {end: f"{end:%H:%M}" for end in {seat.end for seat in seats}}
        columns["end"] = [ends[seat.end] for seat in seats]
    if any(timetable.seatings):
        columns["room"] = [seat.room for seat in seats]
        columns["seat"] = [seat.number for seat in seats]
    return columns


def _exam_and_time(timetable: Timetable, exams: Sequence[int]) -> Columns:
    problem = timetable.problem
    names = [problem.exams[exam] for exam in exams]
    periods = [timetable.periods[exam] for exam in exams]
    columns: Columns = {"exam": names}
    if problem.enrolments.titles:
        columns["title"] = [problem.enrolments.titles.get(name, "") for name in names]
    if problem.periods_are_named:
        columns["period"] = [problem.periods[period].name for period in periods]
    else:
        columns["period"] = periods
    if problem.has_dates:
        for column, pattern in ("date", "%Y-%m-%d"), ("start", "%H:%M"):
            texts = [period.start.strftime(pattern) for period in problem.periods]
            columns[column] = [texts[period] for period in periods]
    return columns
