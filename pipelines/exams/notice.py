"""The timetable as a page to publish and to print, with a line for each exam.

It names no student. Extra time and separate rooms are left out, since in a small exam they would
tell who has them.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from pipelines.exams.day_tables import (
    Line,
    change_notes,
    change_tables,
    day_name,
    lines_by_day,
    tables_of,
)
from pipelines.report.page import write_page
from sim.exams import Timetable
from sim.exams.notices.id_ranges import IdRange, id_ranges
from sim.exams.room_problem import RoomProblem

ASK = "your room is on your own timetable"


def write_notice(path: Path, timetable: Timetable, issued: datetime) -> None:
    problem = timetable.problem
    with_arrangements = set()
    if isinstance(problem, RoomProblem) and problem.rooms:
        with_arrangements = {*problem.extra_time, *problem.separate}
    # Students with arrangements are not seated in order of id, and the page tells them so.
    room_of: dict[int, dict[str, str]] = defaultdict(dict)
    for seat in timetable.seats:
        if seat.student not in with_arrangements:
            room_of[seat.exam][problem.enrolments.students[seat.student]] = seat.room
    notes = change_notes(timetable)

    def lines_of(exam: int, cells: Line) -> list[Line]:
        rooms = _where(list(timetable.rooms_of(exam)), room_of[exam])
        return [{**cells, "room": rooms, "note": "; ".join(notes.get(cells["exam"], ()))}]

    write_page(
        path,
        "pipelines.exams",
        "notice.html",
        changes=change_tables(timetable, issued),
        days=tables_of(lines_by_day(timetable, lines_of)),
        issued=f"{day_name(issued)} at {issued:%H:%M}",
        is_replan=bool(problem.earlier),
        has_arrangements=bool(with_arrangements),
    )


def _where(rooms: list[str], room_of: Mapping[str, str]) -> str:
    """An exam's room, or for a split exam, a line for each room with the ids that sit there."""
    if len(rooms) < 2:
        return "".join(rooms)
    ranges = id_ranges(room_of)
    if not ranges:
        return f"{', '.join(rooms)}: {ASK}"
    if len(ranges) == 1:
        return "".join(ranges)
    return "\n".join(
        f"{room}: ids {', or '.join(map(_words, own))}" for room, own in ranges.items()
    )


def _words(ids: IdRange) -> str:
    if ids.first and ids.end:
        return f"from {ids.first} but before {ids.end}"
    return f"from {ids.first} on" if ids.first else f"before {ids.end}"
