"""Refuse a table of pins or closures that has part of its rule in a column that is not read.

An extra column, such as a note or the date of a request, is ignored. But to ignore `session` beside
a date would turn an afternoon into a whole day, and to ignore `back on` would turn a week's
closure into one day's. Nobody would notice either until the timetable was out.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from data import InputError, Table
from data.tables.days import days
from sim.exams.problem import ExamProblem

_TIME_OF_DAY = re.compile(
    r"\d\d?[:.]\d\d(?![./\d])|(\d+ ?)?([ap]m|morning|afternoon|evening)$", re.IGNORECASE
)
_DAY_AND_MONTH = re.compile(r"\d[./-]\d\d")
_START_OF_A_DATE = re.compile(r"\d\d?/\d|\d\d?\.\d\d?\.|\d{4}-\d\d-\d\d")
# To read a cell after one of these dates is to read it with the day first, or the month first.
_ORDERS = ("13/01/2000", "01/13/2000")


def refuse_unread_times(
    problem: ExamProblem,
    table: Table,
    rule_days: Mapping[int, date],
    *,
    timed_rows: Collection[int],
    may_span_days: bool,
) -> None:
    """Stop at the first unread cell that may be a part of its row's rule.

    Args:
        problem: For its calendar.
        table: The rules, one a row.
        rule_days: The day of each row that names one, by a date or by a period.
        timed_rows: Those whose time of day is given in full by the columns that are read.
        may_span_days: Whether it would do harm to take a range of days for its first day.
    """
    first_day = min(period.start for period in problem.periods).date()

    def date_matters(row: int, cell: str, day: date) -> bool:
        if row not in rule_days:
            return day >= first_day  # an earlier date cannot name a period
        if day == rule_days[row]:
            return ":" in cell and row not in timed_rows
        return may_span_days and problem.has_dates and day > rule_days[row]

    def text_matters(row: int, cell: str) -> bool:
        """For a cell that is no whole date, such as PM, 14:30, 05/06 or a range of dates."""
        if _TIME_OF_DAY.match(cell) and row not in timed_rows:
            return True
        if row not in rule_days:
            return bool(_DAY_AND_MONTH.search(cell))
        return may_span_days and bool(_START_OF_A_DATE.match(cell))

    for title, cells in table.unread():
        readings = _as_dates(table, cells, rule_days)
        for row, cell in enumerate(cells):
            dates = [reading[row] for reading in readings if row in reading]
            if dates:
                matters = any(date_matters(row, cell, day) for day in dates)
            else:
                matters = text_matters(row, cell)
            if matters:
                raise table.error(
                    row,
                    f"column {title!r} has {cell!r}, which may be a part of the rule, but only "
                    "period, date, end_date, start, end and minutes are read; use those, or "
                    "delete it",
                )


def is_date(table: Table, cell: str) -> bool:
    """Whether the cell is a date, with either its day or its month first."""
    return any(_dates_in_order(table, [cell], order) for order in _ORDERS)


def _as_dates(
    table: Table, cells: Sequence[str], rule_days: Mapping[int, date]
) -> list[dict[int, date]]:
    """The dates among the cells, by row. There are two readings if nothing settles the order."""
    readings = [_dates_in_order(table, cells, order) for order in _ORDERS]
    if readings[0] != readings[1] and "date" in table:
        # The table's own dates are presumably written in the same order.
        own = [_dates_in_order(table, table.columns["date"], order) for order in _ORDERS]
        agrees = [sum(rule_days.get(row) == day for row, day in each.items()) for each in own]
    else:
        agrees = [0, 0]
    merits = [(len(reading), count) for reading, count in zip(readings, agrees, strict=True)]
    return [each for each, merit in zip(readings, merits, strict=True) if merit == max(merits)]


def _dates_in_order(table: Table, cells: Sequence[str], order: str) -> dict[int, date]:
    date_of = {}
    for cell in set(cells):
        if re.search(r"\d\D|\D\d", cell):  # a bare number is a count or a reference
            pair = replace(table, row_numbers=[0, 0], columns={"date": [order, cell]})
            with suppress(InputError):
                date_of[cell] = days(pair, "date")[1]
    return {row: date_of[cell] for row, cell in enumerate(cells) if cell in date_of}
