"""A timetable as tables: by exam, by student and by seat."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sim.exams import Timetable
from sim.exams.notices.seats import Seat

Columns = dict[str, Any]


def in_turn(timetable: Timetable, exams: Iterable[int]) -> list[int]:
    return sorted(exams, key=lambda e: (timetable.problem.periods[timetable.periods[e]].start, e))


def exam_columns(timetable: Timetable) -> Columns:
    """A row for each exam, or for each exam and room."""
    problem, sizes = timetable.problem, timetable.problem.enrolments.sizes.tolist()
    exams, rooms, students = zip(
        *(
            (exam, *room)
            for exam in in_turn(timetable, range(len(problem.exams)))
            for room in (timetable.rooms_of(exam) or {"": sizes[exam]}).items()
        ),
        strict=True,
    )
    columns = _placed(timetable, exams)
    if problem.has_dates:
        columns["end"] = [f"{timetable.end_of(exam):%H:%M}" for exam in exams]
    if any(rooms):
        columns["room"] = list(rooms)
    columns["students"] = list(students)
    if problem.earlier:
        change = changes(timetable)
        columns["change"] = [change.get(exam, "") for exam in exams]
    if problem.has_dates:
        columns["calendar_id"] = [problem.calendar_id] * len(exams)
    if not timetable.feasible:
        faults = defaultdict(list)
        for fault in timetable.faults:
            for exam in fault.exams:
                faults[exam].append(fault.message)
        columns["invalid"] = ["; ".join(faults[exam][:5]) for exam in exams]
    return columns


def student_columns(timetable: Timetable) -> Columns:
    start = [timetable.problem.periods[period].start for period in timetable.periods]
    return _seated(
        timetable, sorted(timetable.seats, key=lambda seat: (seat.student, start[seat.exam]))
    )


def seat_columns(timetable: Timetable) -> Columns:
    """For each room's invigilator."""
    start = [timetable.problem.periods[period].start for period in timetable.periods]
    columns = _seated(
        timetable, sorted(timetable.seats, key=lambda s: (start[s.exam], s.room, s.number))
    )
    first = [name for name in ("period", "date", "start", "room", "seat") if name in columns]
    return dict.fromkeys(first) | columns


def changes(timetable: Timetable) -> dict[int, str]:
    """The greatest change to each exam that has one."""
    new = set(range(len(timetable.periods))) - set(timetable.problem.earlier)
    return {
        **dict.fromkeys(timetable.end_changed, "end"),
        **dict.fromkeys(new, "new"),
        **dict.fromkeys(timetable.moved, "moved"),
        **dict.fromkeys(timetable.room_changed, "room"),
    }


def _seated(timetable: Timetable, seats: Sequence[Seat]) -> Columns:
    problem = timetable.problem
    columns = {"student": [problem.enrolments.students[seat.student] for seat in seats]}
    columns |= _placed(timetable, [seat.exam for seat in seats])
    if problem.has_dates:
        spelt = {end: f"{end:%H:%M}" for end in {seat.end for seat in seats}}
        columns["end"] = [spelt[seat.end] for seat in seats]
    if any(timetable.seatings):
        return columns | {"room": [s.room for s in seats], "seat": [s.number for s in seats]}
    return columns


def _named(timetable: Timetable, exams: Sequence[int]) -> Columns:
    names = [timetable.problem.exams[exam] for exam in exams]
    titles = timetable.problem.enrolments.titles
    return {"exam": names} | ({"title": [titles.get(n, "") for n in names]} if titles else {})


def _placed(timetable: Timetable, exams: Sequence[int]) -> Columns:
    problem, periods = timetable.problem, [timetable.periods[exam] for exam in exams]
    columns = _named(timetable, exams) | {"period": periods}
    if problem.periods_are_named:
        columns["period"] = [problem.periods[period].name for period in periods]
    for column, spelling in (
        {"date": "%Y-%m-%d", "start": "%H:%M"}.items() if problem.has_dates else ()
    ):
        spelt = [period.start.strftime(spelling) for period in problem.periods]
        columns[column] = [spelt[period] for period in periods]
    return columns
