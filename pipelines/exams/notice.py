"""The timetable as a page to print and publish, by day and room. It names no student."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pipelines.exams.columns import change_columns, changes, in_turn
from pipelines.report import Table
from pipelines.report.page import write_page
from sim.exams import Timetable
from sim.exams.room_problem import RoomProblem
from sim.exams.seats import Seat, end_of

CHANGES = {"moved": "moved", "room": "new room", "new": "new"}


class Line(NamedTuple):
    room: str
    time: str
    exam: str
    title: str
    students: str
    note: str


def write_notice(path: Path, timetable: Timetable) -> None:
    """Extra time is left out, since in a small exam it would tell who has it."""
    tables = [*change_tables(timetable), *day_tables(timetable)]
    write_page(path, "pipelines.exams", "notice.html", tables=tables)


def change_tables(timetable: Timetable) -> list[Table]:
    columns = change_columns(timetable) if timetable.problem.earlier else {}
    if not columns.pop("change", None):
        return []
    rows = [list(map(str, row)) for row in zip(*columns.values(), strict=True)]
    return [Table("Changes", [name.replace("_", " ") for name in columns], rows, wraps=True)]


def day_tables(timetable: Timetable, seats: Sequence[Seat] = ()) -> list[Table]:
    """Without a calendar there are no days, and periods stand in for them."""
    problem = timetable.problem
    change = changes(timetable) if problem.earlier else {}
    last_end: dict[tuple[int, str], datetime] = {}
    for seat in seats:
        last_end[seat.exam, seat.room] = max(
            seat.end, last_end.get((seat.exam, seat.room), seat.end)
        )
    days = defaultdict(list)
    for exam in in_turn(timetable, range(len(problem.exams))):
        period, end = problem.periods[timetable.periods[exam]], end_of(timetable, exam)
        day = f"{period.start:%A} {period.start.day} {period.start:%B %Y}"
        name, rooms = problem.exams[exam], timetable.rooms_of(exam)
        for room, students in (rooms or {"": problem.enrolments.sizes[exam]}).items():
            last, others = last_end.get((exam, room), end), [r for r in rooms if r != room]
            notes = [
                CHANGES.get(change.get(exam, ""), ""),
                f"extra time to {last:%H:%M}" * (last > end),
                f"also in {', '.join(others)}" * bool(others),
            ]
            days[day if problem.has_dates else f"Period {period.name}"].append(
                Line(
                    room,
                    f"{period.start:%H:%M}\u2013{end:%H:%M}" * problem.has_dates,
                    name,
                    problem.enrolments.titles.get(name, ""),
                    f"{students:,}",
                    "; ".join(filter(None, notes)),
                )
            )
    known = problem.rooms if isinstance(problem, RoomProblem) else ()
    order = {room.name: number for number, room in enumerate(known)}
    every = zip(*(line for lines in days.values() for line in lines), strict=True)
    used = [column for column, cells in enumerate(every) if any(cells)]
    return [
        Table(
            day,
            [Line._fields[column] for column in used],
            [[line[c] for c in used] for line in sorted(lines, key=lambda x: order.get(x.room, 0))],
            wraps=True,
        )
        for day, lines in days.items()
    ]
