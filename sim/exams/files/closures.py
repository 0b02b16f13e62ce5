"""Read the times at which rooms are unavailable, and work out what they leave of each period."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from data import Table, TableSource, note, read_table
from data.tables.choices import column_name
from data.tables.days import clocks, days
from data.words import counted
from sim.exams.calendar import LONGEST_BREAK, Period
from sim.exams.files.calendar_table import SPAN_SYNONYMS, split_ranges
from sim.exams.files.tables import (
    ROOM_SYNONYMS,
    filled,
    refuse_dates_without_calendar,
)
from sim.exams.files.unread_times import refuse_unread_times
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import Room


class ClosedTime(NamedTuple):
    """What one row says. No day is every day, and no start or end is that of the day."""

    period: int | None
    day: date | None
    start: time | None
    end: time | None

    def overlaps(self, period: Period) -> bool:
        day = self.day or period.start.date()
        first = datetime.combine(day, self.start or time.min)
        last = datetime.combine(day, self.end or time.max)
        return first < period.end and period.start < last


def with_closures(problem: ExamProblem, rooms: Sequence[Room], source: TableSource) -> list[Room]:
    """The rooms with their closures. One that closes in a period can still take a short exam."""
    open_for: list[dict[int, int]] = [{} for _ in rooms]
    for room, period, minutes in _closures(problem, rooms, source):
        open_for[room][period] = min(minutes, open_for[room].get(period, minutes))
    return [
        replace(
            room,
            closed=frozenset(period for period, minutes in minutes_left.items() if not minutes),
            closes_after={period: minutes for period, minutes in minutes_left.items() if minutes},
        )
        for room, minutes_left in zip(rooms, open_for, strict=True)
    ]


def _closures(
    problem: ExamProblem, rooms: Sequence[Room], source: TableSource
) -> Iterator[tuple[int, int, int]]:
    """Each row's room, with each period that it overlaps and the minutes that it leaves of that."""
    synonyms = SPAN_SYNONYMS | ROOM_SYNONYMS
    table = read_table(source, ["room"], ["period", "date", "start", "end"], synonyms)
    refuse_dates_without_calendar(table, problem.has_dates)
    gives_spans = "end" in table or column_name(table.titles.get("start", "")) == "from"
    if "start" in table:
        split_ranges(table)
    times = _read_times(problem, table)
    room_numbers = {room.name: number for number, room in enumerate(rooms)}
    rows_without_period = 0
    for row, room in enumerate(table.look_up("room", room_numbers).tolist()):
        when = times[row]
        periods = _periods_closed(problem, table, row, when)
        if not (when.end or gives_spans):
            # As in the other tables, a date and a start name the period that begins then.
            beginning = {n: each for n, each in periods.items() if each.start.time() == when.start}
            if 0 < len(beginning) < len(periods):
                note(
                    source,
                    "a start at which a period begins closes that period only; to close a room "
                    "for the rest of the day, add a column end, and leave its cell empty",
                )
            periods = beginning or periods
        if not periods:
            rows_without_period += 1
        for number, period in periods.items():
            closing = datetime.combine(when.day or period.start.date(), when.start or time.min)
            yield room, number, max(0, (closing - period.start) // timedelta(minutes=1))
    if rows_without_period:
        note(source, f"no period overlaps {counted(rows_without_period, 'row')}")


def _read_times(problem: ExamProblem, table: Table) -> list[ClosedTime]:
    calendar_days = {period.start.date() for period in problem.periods}
    period_numbers = {period.name: number for number, period in enumerate(problem.periods)}
    dates = filled(table, "date", lambda rows, column: days(rows, column, calendar_days))
    starts = filled(table, "start", clocks)
    ends = filled(table, "end", clocks)
    periods = filled(table, "period", lambda rows, c: rows.look_up(c, period_numbers).tolist())
    timed_rows = set(periods)
    if "start" in table and "end" in table:
        timed_rows.update(starts, ends)
    refuse_unread_times(
        problem,
        table,
        {row: problem.periods[number].start.date() for row, number in periods.items()} | dates,
        timed_rows=timed_rows,
        may_span_days=True,
        columns_read="period, date, start and end",
    )
    return [
        ClosedTime(periods.get(row), dates.get(row), starts.get(row), ends.get(row))
        for row in range(len(table))
    ]


def _periods_closed(
    problem: ExamProblem, table: Table, row: int, when: ClosedTime
) -> dict[int, Period]:
    """The periods that the row overlaps, by their numbers."""
    if all(cell is None for cell in when):
        raise table.error(row, "give a period, a date, or a start and an end")
    if when.start and when.end and when.end <= when.start:
        raise table.error(row, "the time does not end after it starts")
    if when.day and all(abs(when.day - p.start.date()) > LONGEST_BREAK for p in problem.periods):
        raise table.error(row, f"{when.day} is far from the calendar; a wrong year?")
    periods = {
        number: period
        for number, period in enumerate(problem.periods)
        if when.period in (None, number) and when.overlaps(period)
    }
    if not periods and when.period is not None:
        raise table.error(row, "the period does not fit the rest of the row")
    return periods
