"""An office's rooms."""

from pathlib import Path

from data import InputError, Table, read_table
from data.choices import choices, column_name
from data.header import option
from sim.exams.calendar import HEADER_SYNONYMS
from sim.exams.closures import with_closures
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import Room
from sim.exams.tables import ROOM_SYNONYMS

MAX_ROOMS, MAX_SEATS = 1000, 10**6
SEAT_WORDS = {"seats", "capacity", "desks"}
TIME_WORDS = {"unavailable", "available", "availability", "closed"}


def read_rooms(problem: ExamProblem, path: Path, unavailable: Path | None) -> list[Room]:
    table = read_table(path, ["room", "seats"], (), HEADER_SYNONYMS | ROOM_SYNONYMS)
    table.check_size(MAX_ROOMS, "rooms")
    _check_unused(table, bool(unavailable))
    table.distinct_ids("room")
    seats = table.whole_numbers("seats", high=MAX_SEATS).astype(int).tolist()
    if not any(seats):
        raise InputError(f"{path}: no room has a seat")
    rooms = list(map(Room, table.names("room"), seats))
    return with_closures(problem, rooms, unavailable) if unavailable else rooms


def _check_unused(table: Table, has_unavailable: bool) -> None:
    """A room holds fewer for an exam than for a lecture, and an export may give both."""
    for title in (title for title, cell in table.others.items() if cell):
        words, place = set(column_name(title).split("_")), f"{table.path}: column {title!r}"
        if words & SEAT_WORDS and not choices().names_column("seats"):
            either = (option("seats", each) for each in (title, table.titles["seats"]))
            raise InputError(f"{place} may be the seats too; pass {' or '.join(either)}")
        if words & TIME_WORDS and not has_unavailable:
            raise InputError(
                f"{place} is not read; give those times as --unavailable, a table of room, "
                "date, start and end, or delete the column"
            )
