"""Days, times of day and lengths of time, as people type them into a table."""

import re
from collections.abc import Collection
from datetime import date, datetime, time

from dateutil import parser

from data.tables.table import Table

_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/.-])\d\d?([/.-]) ?\d\d?\1 ?\d\d")
_CLOCK = re.compile(
    r"(?:1\d\d\d-\S+ )?(\d\d?)(?:[:.h]?(\d\d)(?::00)?)? ?([ap]\.?m\.?)?", re.IGNORECASE
)
_HOURS = re.compile(r"(\d\d?) ?(?::|h|hrs?|hours?) ?(\d\d)?(?::00)?", re.IGNORECASE)
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"\b({'|'.join(WEEKDAYS)})", re.IGNORECASE)
_UNLIKE_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)
EARLIEST_HOUR, FEWEST_MINUTES, MOST_MINUTES = 6, 10, 24 * 60


def days(table: Table, column: str, among: Collection[date] = ()) -> list[date]:
    """01/06/2027 is read in the order that other cells prove, or that keeps it `among` these."""
    cells = table.text(column)
    readings = [[_day(cell, day_first) for cell in cells] for day_first in (True, False)]
    best = min(readings, key=lambda found: found.count(None))
    if None in best:
        index = best.index(None)
        raise table.error(index, f"{column} {cells[index]!r} is no date; write it as 2027-06-25")
    whole = [[day for day in found if day] for found in readings if None not in found]
    one, other = [*([found for found in whole if set(found) <= set(among)] or whole) * 2][:2]
    for index, (day, other_day) in enumerate(zip(one, other, strict=True)):
        if day != other_day:
            raise table.error(
                index,
                f"{column} {cells[index]!r} may be {day} or {other_day}; write the one you mean",
            )
        if (weekday := _WEEKDAY.search(cells[index])) and (
            WEEKDAYS.index(weekday[1].casefold()) != day.weekday()
        ):
            raise table.error(index, f"{column} {cells[index]!r} is a {day:%A}")
    return one


def clocks(table: Table, column: str) -> list[time]:
    found = []
    for index, cell in enumerate(table.text(column)):
        match = _CLOCK.fullmatch(cell.replace("\u202f", " "))
        hour, minute = (int(match[1]), int(match[2] or 0)) if match else (24, 0)
        if match and match[3] and hour <= 12:
            hour = hour % 12 + 12 * (match[3][0] in "pP")
        elif hour < EARLIEST_HOUR:  # a spreadsheet turns a typed 2:30 into 02:30
            raise table.error(index, f"{column} {cell!r} may be am or pm; add the one you mean")
        if hour > 23 or minute > 59:
            raise table.error(index, f"{column} {cell!r} is no time of day; write it as 14:30")
        found.append(time(hour, minute))
    return found


def minutes(table: Table, column: str) -> list[float]:
    """150, 150 min, 2:30 and 2h30 are the same."""
    cells = []
    for cell in table.text(column):
        hours = _HOURS.fullmatch(cell)
        cells.append(
            str(60 * int(hours[1]) + int(hours[2] or 0))
            if hours
            else re.sub(r" ?min\w*$", "", cell)
        )
    found = Table(table.source, table.row_numbers, {column: cells}, table.point_is_decimal).numbers(
        column, 0, MOST_MINUTES
    )
    if (short := found < FEWEST_MINUTES).any():
        raise table.error(
            short.argmax(), f"{column} {cells[short.argmax()]} looks like hours; give minutes"
        )
    return found.tolist()


def _day(cell: str, day_first: bool) -> date | None:
    numeric = _DAY_OR_MONTH_FIRST.search(cell)
    day_first = bool(numeric and (day_first or numeric[1] == "."))
    try:
        one, other = (
            parser.parse(cell, dayfirst=day_first, default=d, ignoretz=True).date()
            for d in _UNLIKE_DEFAULTS
        )
    except (ValueError, ArithmeticError):
        return None
    # dateutil fills in what is missing, and swaps day and month where it must.
    swapped = numeric and int(re.split(r"\D", numeric[0])[0]) != (
        one.day if day_first else one.month
    )
    return one if one == other and not swapped else None
