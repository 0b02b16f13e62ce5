"""Read the times that the rows of a table of rules give: pins, forbidden times and closures."""

from collections.abc import Collection
from datetime import date, datetime, time
from typing import NamedTuple

from data import Table
from data.tables.choices import column_name
from data.tables.days import clocks, days
from sim.exams.calendar import Period
from sim.exams.files.calendar_table import split_ranges
from sim.exams.files.tables import filled, refuse_dates_without_calendar
from sim.exams.files.unread_times import refuse_unread_times
from sim.exams.problem import ExamProblem

SPAN_COLUMNS = ("period", "date", "start", "end")


class Span(NamedTuple):
    """What one row says. No day is every day, and no start or end is that of the day."""

    period: int | None
    day: date | None
    start: time | None
    end: time | None
    # If so, a start with no end holds for the rest of the day. If not, it may name one period.
    is_stretch: bool

    def on_day_of(self, period: Period) -> tuple[datetime, datetime]:
        """When the span starts and ends. If it has no day of its own, it takes the period's."""
        day = self.day or period.start.date()
        first = datetime.combine(day, self.start or time.min)
        return first, datetime.combine(day, self.end or time.max)

    def overlapped(self, problem: ExamProblem) -> dict[int, Period]:
        """The periods that share any time with the span, by their numbers."""
        periods = {}
        for number, period in enumerate(problem.periods):
            first, last = self.on_day_of(period)
            if self.period in (None, number) and first < period.end and period.start < last:
                periods[number] = period
        return periods


def read_spans(
    problem: ExamProblem, table: Table, likely_days: Collection[date], *, are_pins: bool = False
) -> list[Span]:
    """Each row's span, from a table that was read with `SPAN_COLUMNS`.

    `likely_days` settle whether a date has its day or its month first. Pins are read more narrowly
    than times to keep away from, since a pin to a span's first period still keeps to the span.
    """
    refuse_dates_without_calendar(table, problem.has_dates)
    starts_are_open = column_name(table.titles.get("start", "")) == "from"
    if "end" in table and not are_pins:
        starts_are_open = True
    if "start" in table:
        split_ranges(table)
    period_numbers = {period.name: number for number, period in enumerate(problem.periods)}
    dates = filled(table, "date", lambda rows, column: days(rows, column, likely_days))
    starts = filled(table, "start", clocks)
    ends = filled(table, "end", clocks)
    ends |= {row: time.max for row, end in ends.items() if end == time.min}  # until midnight
    periods = filled(table, "period", lambda rows, c: rows.look_up(c, period_numbers).tolist())
    timed_rows = set(periods)
    if are_pins or ("start" in table and "end" in table):
        timed_rows.update(starts, ends)
    refuse_unread_times(
        problem,
        table,
        {row: problem.periods[number].start.date() for row, number in periods.items()} | dates,
        timed_rows=timed_rows,
        may_span_days=not are_pins,
    )
    spans = []
    for row in range(len(table)):
        cells = periods.get(row), dates.get(row), starts.get(row), ends.get(row)
        if all(cell is None for cell in cells):
            raise table.error(row, "give a period, a date, or a start and an end")
        span = Span(*cells, is_stretch=row in ends or (row in starts and starts_are_open))
        if span.start and span.end and span.end <= span.start:
            raise table.error(row, "the time does not end after it starts")
        spans.append(_from_its_period(problem, table, row, span))
    return spans


def _from_its_period(problem: ExamProblem, table: Table, row: int, span: Span) -> Span:
    """A row with a period and an end runs from that period to the end, over any later periods."""
    if span.period is None or span.end is None:
        return span
    cell = table.columns["end"][row]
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
