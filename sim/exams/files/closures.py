"""The times at which rooms cannot be had."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from data import TableSource, note, read_table
from data.tables.choices import column_name
from data.tables.days import clocks, days
from data.words import counted
from sim.exams.calendar import LONGEST_BREAK, SPAN_SYNONYMS, Period, split_ranges
from sim.exams.files.tables import (
    ROOM_SYNONYMS,
    filled,
    refuse_dates_without_calendar,
    refuse_unread_times,
)
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import Room


def with_closures(problem: ExamProblem, rooms: Sequence[Room], source: TableSource) -> list[Room]:
    """A room that closes during a period can still take the exams that end in time."""
    open_for: list[dict[int, int]] = [{} for _ in rooms]
    for room, period, minutes in _closures(problem, rooms, source):
        open_for[room][period] = min(minutes, open_for[room].get(period, minutes))
    return [
        replace(
            room,
            closed=frozenset(period for period, minutes in its.items() if not minutes),
            closes_after={period: minutes for period, minutes in its.items() if minutes},
        )
        for room, its in zip(rooms, open_for, strict=True)
    ]


def _closures(
    problem: ExamProblem, rooms: Sequence[Room], source: TableSource
) -> Iterator[tuple[int, int, int]]:
    """Each row's room, with each period that it overlaps and the minutes that it leaves of that."""
    synonyms = SPAN_SYNONYMS | ROOM_SYNONYMS
    table = read_table(source, ["room"], ["period", "date", "start", "end"], synonyms)
    refuse_dates_without_calendar(table, problem.has_dates)
    refuse_unread_times(table, "period, date, start and end")
    gives_spans = "end" in table or column_name(table.titles.get("start", "")) == "from"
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
        periods = {
            number: period
            for number, period in enumerate(problem.periods)
            if named.get(row, number) == number and _overlaps(period, day, start, end)
        }
        if not periods and row in named:
            raise table.error(row, "the period does not fit the rest of the row")
        if not (end or gives_spans):
            # As in the other tables, a date and a start name the period that begins then.
            beginning = {n: each for n, each in periods.items() if each.start.time() == start}
            if 0 < len(beginning) < len(periods):
                note(
                    source,
                    "a start at which a period begins closes that period only; to close a room "
                    "for the rest of the day, add a column end, and leave its cell empty",
                )
            periods = beginning or periods
        idle += not periods
        for number, period in periods.items():
            closing = datetime.combine(day or period.start.date(), start or time.min)
            yield room, number, max(0, (closing - period.start) // timedelta(minutes=1))
    if idle:
        note(source, f"no period overlaps {counted(idle, 'row')}")


def _overlaps(period: Period, day: date | None, start: time | None, end: time | None) -> bool:
    """No date is every day, no start is the day's start, and no end is the day's end."""
    day = day or period.start.date()
    first, last = datetime.combine(day, start or time.min), datetime.combine(day, end or time.max)
    return first < period.end and period.start < last
