"""An office's rooms, and the times at which they cannot be had."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path

from data import InputError, Table, note, read_table
from data.choices import choices, column_name
from data.days import clocks, days
from data.header import option
from data.words import counted
from sim.exams.calendar import HEADER_SYNONYMS, LONGEST_BREAK, SPAN_SYNONYMS, Period, split_ranges
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import Room
from sim.exams.tables import (
    ROOM_SYNONYMS,
    filled,
    refuse_dates_without_calendar,
    refuse_unread_times,
)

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
    for room, periods in _unavailable(problem, rooms, unavailable) if unavailable else ():
        rooms[room] = replace(rooms[room], closed=rooms[room].closed | periods)
    return rooms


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


def _unavailable(
    problem: ExamProblem, rooms: Sequence[Room], path: Path
) -> Iterator[tuple[int, frozenset[int]]]:
    """Each row's room, with the periods that overlap its time."""
    synonyms = SPAN_SYNONYMS | ROOM_SYNONYMS
    table = read_table(path, ["room"], ["period", "date", "start", "end"], synonyms)
    refuse_dates_without_calendar(table, problem.has_dates)
    refuse_unread_times(table, "period, date, start and end")
    if "start" in table:
        split_ranges(table)
    among = {period.start.date() for period in problem.periods}
    dates = filled(table, "date", lambda rows, column: days(rows, column, among))
    starts, ends = filled(table, "start", clocks), filled(table, "end", clocks)
    place = {period.name: number for number, period in enumerate(problem.periods)}
    named = filled(table, "period", lambda rows, column: rows.look_up(column, place).tolist())
    room_numbers, idle = {room.name: number for number, room in enumerate(rooms)}, 0
    for row, room in enumerate(table.look_up("room", room_numbers).tolist()):
        day, start, end = dates.get(row), starts.get(row), ends.get(row)
        if not (day or start or end or row in named):
            raise table.error(row, "give a period, a date, or a start and an end")
        if start and end and end <= start:
            raise table.error(row, "the time does not end after it starts")
        if day and min(abs(day - each) for each in among) > LONGEST_BREAK:
            raise table.error(row, f"{day} is far from the calendar; a wrong year?")
        periods = frozenset(
            number
            for number, period in enumerate(problem.periods)
            if named.get(row, number) == number and _overlaps(period, day, start, end)
        )
        if not periods and (row in named or (start and not end and day in {None, *among})):
            raise table.error(row, "no period fits the row; for a span of time, give its end")
        idle += not periods
        yield room, periods
    if idle:
        note(path, f"no period overlaps {counted(idle, 'row')}")


def _overlaps(period: Period, day: date | None, start: time | None, end: time | None) -> bool:
    """No date is every day, and a start with no end is the period that is then under way."""
    day = day or period.start.date()
    first = datetime.combine(day, start or time.min)
    if start and not end:
        return period.start <= first < period.end
    return first < period.end and period.start < datetime.combine(day, end or time.max)
