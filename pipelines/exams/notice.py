"""The timetable as a page to print and publish, by day and room. It names no student."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pipelines.exams.change_lists import history_rows
from pipelines.exams.columns import changes, in_turn
from pipelines.report import Table
from pipelines.report.page import write_page
from sim.exams import Timetable
from sim.exams.files.published_tables import NO_CHANGE
from sim.exams.notices.seats import Seat
from sim.exams.room_problem import RoomProblem

CHANGES = {"moved": "moved", "room": "new room", "end": "new end time", "new": "new"}


class Line(NamedTuple):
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
            "from": "\nin ".join(filter(None, [row["from"], row["from_rooms"]])),
            "to": "\nin ".join(filter(None, [row["to"], row["to_rooms"]])),
        }
        for row in history_rows(timetable, issued)
        if row["change"] != NO_CHANGE
    ]
    if not rows:
        return []
    used = [column for column in rows[0] if any(row[column] for row in rows)]
    return [Table("Changes", used, [[row[column] for column in used] for row in rows], wraps=True)]


def _marks(timetable: Timetable) -> dict[str, list[str]]:
    """Each kind of change that an exam has had in any issue, by its name."""
    problem, kinds = timetable.problem, defaultdict(set)
    for row in problem.published.history:
        kinds[row["exam"]].add(row["change"])
    if problem.earlier:
        for exam, change in changes(timetable).items():
            kinds[problem.exams[exam]].add(change)
    return {exam: [CHANGES[k] for k in CHANGES if k in its] for exam, its in kinds.items()}


def _day(moment: datetime) -> str:
    return f"{moment:%A} {moment.day} {moment:%B %Y}"


def day_tables(timetable: Timetable, seats: Sequence[Seat] = ()) -> list[Table]:
    """Without a calendar there are no days, and periods stand in for them."""
    problem = timetable.problem
    marks = _marks(timetable)
    last_end: dict[tuple[int, str], datetime] = {}
    for seat in seats:
        last_end[seat.exam, seat.room] = max(
            seat.end, last_end.get((seat.exam, seat.room), seat.end)
        )
    days = defaultdict(list)
    for exam in in_turn(timetable, range(len(problem.exams))):
        period, end = problem.periods[timetable.periods[exam]], timetable.end_of(exam)
        day = _day(period.start)
        name, rooms = problem.exams[exam], timetable.rooms_of(exam)
        for room, students in (rooms or {"": problem.enrolments.sizes[exam]}).items():
            last, others = last_end.get((exam, room), end), [r for r in rooms if r != room]
            notes = [
                *marks.get(name, ()),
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
