"""Read the times that the rows of a table of rules give: pins, forbidden times and closures."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from data import Table, note
from data.tables.choices import column_name
from data.tables.days import clocks, minutes
from sim.exams.calendar import Period
from sim.exams.files.calendar_table import SPAN_SYNONYMS, split_ranges
from sim.exams.files.date_ranges import move_dates_out_of_times, read_days
from sim.exams.files.tables import filled, refuse_dates_without_calendar
from sim.exams.files.unread_times import refuse_unread_times
from sim.exams.problem import ExamProblem

SPAN_COLUMNS = ("period", "date", "end_date", "start", "end", "minutes")
RULE_SYNONYMS = {
    **SPAN_SYNONYMS,
    **dict.fromkeys(["dates", "start_date", "from_date", "date_from", "first_day"], "date"),
    **dict.fromkeys(["to_date", "date_to", "until_date", "last_date", "last_day"], "end_date"),
}
_MIDNIGHT = re.compile(r"(?:1\d\d\d-\S+ )?(?:00?|24)[:.h]?00(?::00)?|midnight", re.IGNORECASE)


class Span(NamedTuple):
    """What one row says. No day is every day, and no start or end is that of the day."""

    period: int | None
    day: date | None
    start: time | None
    end: time | None
    # If so, a start with no end holds for the rest of the day. If not, it may name one period.
    is_stretch: bool
    last_day: date | None = None  # of a range of days
    is_daily: bool = False  # the times hold on each day of the range, and not just at its two ends

    @property
    def is_empty(self) -> bool:
        return all(cell is None for cell in (self.period, self.day, self.start, self.end))

    def on_day_of(self, period: Period) -> tuple[datetime, datetime]:
        """When the span starts and ends. If it repeats, this is on the day nearest the period's."""
        own = period.start.date()
        first_day, last_day = self.day or own, self.last_day or self.day or own
        if self.is_daily:
            first_day = last_day = min(max(own, first_day), last_day)
        first = datetime.combine(first_day, self.start or time.min)
        return first, datetime.combine(last_day, self.end or time.max)

    def overlapped(self, problem: ExamProblem) -> dict[int, Period]:
        """The periods that share any time with the span, by their numbers."""
        periods = {}
        for number, period in enumerate(problem.periods):
            first, last = self.on_day_of(period)
            if self.period in (None, number) and first < period.end and period.start < last:
                periods[number] = period
        return periods


def read_spans(
    problem: ExamProblem,
    table: Table,
    likely_days: Collection[date],
    *,
    are_pins: bool = False,
    may_be_empty: Collection[int] = (),
) -> list[Span]:
    """Each row's span, from a table that was read with `SPAN_COLUMNS`.

    `likely_days` settle whether a date has its day or its month first. Pins are read more narrowly
    than times to keep away from, since a pin to a span's first period still keeps to the span.
    The rows that `may_be_empty` need give no time.
    """
    refuse_dates_without_calendar(table, problem.has_dates)
    starts_are_open = column_name(table.titles.get("start", "")) == "from"
    if "end" in table and not are_pins:
        starts_are_open = True
    move_dates_out_of_times(table)
    if "start" in table:
        split_ranges(table)
    period_numbers = {period.name: number for number, period in enumerate(problem.periods)}
    ranges = read_days(table, likely_days)
    starts = filled(table, "start", _clocks)
    ends = {row: _as_end(end) for row, end in filled(table, "end", _clocks).items()}
    periods = filled(table, "period", lambda rows, c: rows.look_up(c, period_numbers).tolist())
    first_moments = {row: problem.periods[number].start for row, number in periods.items()}
    begins = {row: moment.time() for row, moment in first_moments.items()} | starts
    timed_by_length = _ends_by_length(table, begins, ends, are_pins) if problem.has_dates else {}
    ends |= timed_by_length
    timed_rows = {*periods, *timed_by_length}
    if are_pins or ("start" in table and "end" in table):
        timed_rows.update(starts, ends)
    refuse_unread_times(
        problem,
        table,
        {row: moment.date() for row, moment in first_moments.items()}
        | {row: each.last or each.first for row, each in ranges.items()},
        timed_rows=timed_rows,
        may_span_days=not are_pins,
    )
    spans = []
    for row in range(len(table)):
        day, last_day, is_daily = ranges.get(row, (None, None, False))
        start, end = starts.get(row), ends.get(row)
        # Between two dates in columns of their own, a start is never the name of one period.
        is_open = starts_are_open or bool(last_day and not is_daily)
        is_stretch = row in ends or (row in starts and is_open)
        span = Span(periods.get(row), day, start, end, is_stretch, last_day, is_daily)
        if span.is_empty and row not in may_be_empty:
            room = ", or a room" if are_pins else ""
            raise table.error(row, f"give a period, a date, or a start and an end{room}")
        if start and end and end <= start and (is_daily or not last_day):
            raise table.error(row, "the time does not end after it starts")
        if last_day and row in periods:
            raise table.error(row, "give either a period or a range of dates")
        spans.append(_from_its_period(problem, table, row, span))
    _note_hours_of_ranges(table, spans)
    return spans


def _clocks(table: Table, column: str) -> list[time]:
    """Like `clocks`, which refuses the small hours as doubtful, but it takes 00:00 and 24:00."""
    cells = ["12 am" if _MIDNIGHT.fullmatch(cell) else cell for cell in table.columns[column]]
    return clocks(replace(table, columns={column: cells}), column)


def _as_end(clock: time) -> time:
    """An end at midnight is the end of its day."""
    return time.max if clock == time.min else clock


def _ends_by_length(
    table: Table, starts: Mapping[int, time], ends: Mapping[int, time], are_pins: bool
) -> dict[int, time]:
    """The ends of the rows that give a length.

    In pins, a length with no start or with an end is that of the exam, and bears on no rule.
    """
    cells = table.columns.get("minutes", ())
    rows = [row for row, cell in enumerate(cells) if cell]
    if are_pins:
        rows = [row for row in rows if row in starts and row not in ends]
    found = {}
    for row, length in zip(rows, minutes(table.rows(rows), "minutes") if rows else (), strict=True):
        cell = f"{table.titles['minutes']} {cells[row]!r}"
        if row not in starts:
            raise table.error(row, f"{cell} has no start; give one, or empty the cell")
        since_midnight = datetime.combine(date.min, starts[row]) - datetime.min
        since_midnight += timedelta(minutes=length)
        if since_midnight > timedelta(days=1):
            raise table.error(row, f"{cell} runs past midnight; give an end_date and an end")
        found[row] = _as_end((datetime.min + since_midnight).time())
        if ends.get(row, found[row]) != found[row]:
            raise table.error(row, f"{cell} does not fit the start and the end")
    return found


def _note_hours_of_ranges(table: Table, spans: list[Span]) -> None:
    """Say how times beside a range of dates were read, since people mean either."""
    kinds = {span.is_daily for span in spans if span.last_day and (span.start or span.end)}
    if True in kinds:
        note(table.source, "beside a range of dates in one cell, the times hold on each day")
    if False in kinds:
        note(
            table.source,
            "a row with a first and a last date runs without a break, from its start on the first "
            "to its end on the last; for the same hours on each day, write both dates in one cell",
        )


def _from_its_period(problem: ExamProblem, table: Table, row: int, span: Span) -> Span:
    """A row with a period and an end runs from that period to the end, over any later periods."""
    if span.period is None or span.end is None:
        return span
    cell = table.columns["end"][row] if "end" in table else ""
    if span.start is None and any(period.name == cell for period in problem.periods):
        raise table.error(
            row,
            f"the end {cell!r} may be a period or an hour; "
            "write a time as HH:MM, or give each period its own row",
        )
    if not span.overlapped(problem):
        raise table.error(row, "the period does not fit the rest of the row")
    begins = problem.periods[span.period].start
    return span._replace(period=None, day=begins.date(), start=span.start or begins.time())
