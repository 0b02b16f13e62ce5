"""Read the days of a table of rules, in which a row may give a range of them."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date
from itertools import starmap
from typing import NamedTuple

from data import Table
from data.tables.days import WEEKDAYS, days
from sim.exams.files.unread_times import is_date

# What may stand between two dates. A hyphen may also be a part of either.
_BETWEEN = re.compile(r" (?:to|until|till|through) |\.\.+|[-/\u2013\u2014]", re.IGNORECASE)
_DAY = rf"(?:(?i:{'|'.join(WEEKDAYS)})[a-z]*,? )?\d\d?"  # of the month, after any weekday
_DAY_ALONE = re.compile(rf"({_DAY})(?:st|nd|rd|th|\.)?")
_LEADING_DAY = re.compile(rf"{_DAY}(?=(?:st|nd|rd|th|\.)? ?[^\W\d]|[./]\d)")
_LEADING_MONTH = re.compile(r"[^\W\d]+\.? (?=\d\d?$)")
_FINAL_YEAR = re.compile(r" \d{4}$")
_AT_A_TIME = re.compile(r"(.+?),?(?: at | |T)(\d\d?:\d\d(?::00)?(?: ?[ap]m)?)", re.IGNORECASE)


class Days(NamedTuple):
    first: date
    last: date | None  # None for a single day
    is_one_cell: bool


def move_dates_out_of_times(table: Table) -> None:
    """Columns such as `from` and `until` may hold dates, with or without a time after them."""
    for times, dates in ("start", "date"), ("end", "end_date"):
        for row, cell in enumerate(table.columns.get(times, ())):
            found = _AT_A_TIME.fullmatch(cell)
            day, clock = found.groups() if found else (cell, "")
            # A spreadsheet may store a time of day on a date of around 1900.
            if day.startswith(("18", "19")) and day[:4].isdecimal() and day[4:5] == "-":
                continue
            if is_date(table, day) and not table.columns.get(dates, [""] * len(table))[row]:
                if times == "start" and not (clock or _has_an_end(table, row)):
                    raise table.error(row, f"give the last day of the range that begins {day!r}")
                _set_cell(table, dates, row, day)
                _set_cell(table, times, row, clock)


def read_days(table: Table, likely_days: Collection[date]) -> dict[int, Days]:
    """The days of each row that has any. All dates are read together, so in one order."""
    blank = [""] * len(table)
    pairs = zip(table.columns.get("date", blank), table.columns.get("end_date", blank), strict=True)
    cells_of = {}
    for row, (first, last) in enumerate(pairs):
        if last and not first:
            raise table.error(row, f"the range to {last!r} has no first date")
        if first:
            cells_of[row] = (first, last) if last else _ends(table, row, first)
    if not cells_of:
        return {}
    listed = replace(
        table,
        row_numbers=[table.row_numbers[row] for row, cells in cells_of.items() for _ in cells],
        columns={"date": [cell for cells in cells_of.values() for cell in cells]},
    )
    dates = iter(days(listed, "date", likely_days))
    found = {}
    for row, cells in cells_of.items():
        own = [next(dates) for _ in cells]
        if own[-1] < own[0]:
            raise table.error(row, f"the range from {own[0]} to {own[-1]} ends before it starts")
        is_one_cell = not table.columns.get("end_date", blank)[row]
        found[row] = Days(own[0], own[-1] if own[-1] > own[0] else None, is_one_cell)
    return found


def _ends(table: Table, row: int, cell: str) -> tuple[str, ...]:
    """The two dates of a cell that holds a range, or else the cell alone."""
    halves = [
        (cell[: at.start()].strip(), cell[at.end() :].strip()) for at in _BETWEEN.finditer(cell)
    ]
    for ends in starmap(_written_out, halves):
        if all(is_date(table, end) for end in ends):
            return ends
    # The parser of dates would take the rest for a time zone, and so keep only the first day.
    if any(is_date(table, first) and ":" not in last for first, last in halves):
        raise table.error(row, f"write the range {cell!r} as in 2027-06-03 to 2027-06-07")
    return (cell,)


def _written_out(first: str, last: str) -> tuple[str, str]:
    """The ends may share a month or a year: 3-7 June 2027, June 3-7 2027, 31 May-2 June 2027."""
    if day := _DAY_ALONE.fullmatch(first):
        last_day = _LEADING_DAY.match(last)
        return day[1] + last[last_day.end() :] if last_day else first, last
    if (year := _FINAL_YEAR.search(last)) and not re.search(r"\d{4}", first):
        month = _LEADING_MONTH.match(first)
        if month and _DAY_ALONE.fullmatch(last[: year.start()].rstrip(",")):
            last = month[0] + last
        return first + year[0], last
    return first, last


def _has_an_end(table: Table, row: int) -> bool:
    return any(table.columns[column][row] for column in ("end", "end_date") if column in table)


def _set_cell(table: Table, column: str, row: int, cell: str) -> None:
    cells = list(table.columns.get(column, [""] * len(table)))
    cells[row] = cell
    table.columns[column] = cells
