"""The timetable as a page to print and publish, by day and room. It names no student."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pipelines.exams.change_lists import history_rows
from pipelines.exams.timetable_columns import exam_changes, in_time_order, students_by_room
from pipelines.report import Table
from pipelines.report.page import write_page
from sim.exams import Timetable
from sim.exams.files.published_tables import NO_CHANGE
from sim.exams.notices.seats import Seat
from sim.exams.room_problem import RoomProblem

# How the page words each kind of change.
CHANGES = {"moved": "moved", "room": "new room", "end": "new end time", "new": "new"}


class Line(NamedTuple):
    """One exam in one room. The fields' names are the titles of the page's columns."""

    room: str
    time: str
    exam: str
    title: str
    students: str
    note: str


def write_notice(path: Path, timetable: Timetable, issued: datetime) -> None:
    """Extra time is left out, since in a small exam it would tell who has it."""
    write_page(
        path,
        "pipelines.exams",
        "notice.html",
        tables=[*change_tables(timetable, issued), *day_tables(timetable)],
        issued=f"{_day(issued)} at {issued:%H:%M}",
        is_replan=bool(timetable.problem.earlier),
    )


def change_tables(timetable: Timetable, issued: datetime) -> list[Table]:
    """The changes of this issue and of all before it, since a reader may have missed some."""
    if not timetable.problem.earlier:
        return []
    rows = [
        {
            "issued": row["issued"] or "earlier",
            "exam": row["exam"],
            "title": row["title"],
            "change": CHANGES.get(row["change"], row["change"]),
            "from": _time_and_rooms(row["from"], row["from_rooms"]),
            "to": _time_and_rooms(row["to"], row["to_rooms"]),
        }
        for row in history_rows(timetable, issued)
        if row["change"] != NO_CHANGE
    ]
    if not rows:
        return []
    used = [column for column in rows[0] if any(row[column] for row in rows)]
    return [Table("Changes", used, [[row[column] for column in used] for row in rows], wraps=True)]


def _time_and_rooms(when: str, rooms: str) -> str:
    if when and rooms:
        return f"{when}\nin {rooms}"
    return when or rooms


def _change_notes(timetable: Timetable) -> dict[str, list[str]]:
    """By the exam's name, each kind of change that it has had in any issue."""
    problem = timetable.problem
    kinds = defaultdict(set)
    for row in problem.published.history:
        kinds[row["exam"]].add(row["change"])
    if problem.earlier:
        for exam, change in exam_changes(timetable).items():
            kinds[problem.exams[exam]].add(change)
    return {
        exam: [words for kind, words in CHANGES.items() if kind in own]
        for exam, own in kinds.items()
    }


def _day(moment: datetime) -> str:
    return f"{moment:%A} {moment.day} {moment:%B %Y}"


def day_tables(timetable: Timetable, seats: Sequence[Seat] = ()) -> list[Table]:
    """A table for each day, by room, without the columns that are empty on all days.

    If `seats` are given, the notes say until when extra time runs.
    """
    days = _lines_by_day(timetable, seats)
    rooms = timetable.problem.rooms if isinstance(timetable.problem, RoomProblem) else ()
    room_order = {room.name: number for number, room in enumerate(rooms)}
    all_lines = [line for lines in days.values() for line in lines]
    used = [field for field in Line._fields if any(getattr(line, field) for line in all_lines)]
    tables = []
    for day, lines in days.items():
        lines.sort(key=lambda line: room_order.get(line.room, 0))
        rows = [[getattr(line, field) for field in used] for line in lines]
        tables.append(Table(day, used, rows, wraps=True))
    return tables


def _lines_by_day(timetable: Timetable, seats: Sequence[Seat]) -> dict[str, list[Line]]:
    """Without a calendar there are no days, and periods stand in for them."""
    problem = timetable.problem
    change_notes = _change_notes(timetable)
    last_end: dict[tuple[int, str], datetime] = {}
    for seat in seats:
        place = seat.exam, seat.room
        last_end[place] = max(seat.end, last_end.get(place, seat.end))

    days = defaultdict(list)
    for exam in in_time_order(timetable, range(len(problem.exams))):
        name = problem.exams[exam]
        title = problem.enrolments.titles.get(name, "")
        period = problem.periods[timetable.periods[exam]]
        end = timetable.end_of(exam)
        day = _day(period.start) if problem.has_dates else f"Period {period.name}"
        time = f"{period.start:%H:%M}\u2013{end:%H:%M}" if problem.has_dates else ""
        rooms = students_by_room(timetable, exam)
        for room, students in rooms.items():
            notes = list(change_notes.get(name, ()))
            if last_end.get((exam, room), end) > end:
                notes.append(f"extra time to {last_end[exam, room]:%H:%M}")
            if len(rooms) > 1:
                notes.append(f"also in {', '.join(other for other in rooms if other != room)}")
            days[day].append(Line(room, time, name, title, f"{students:,}", "; ".join(notes)))
    return days
