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
EARLIEST_HOUR = 6  # an earlier time of day needs its am or pm
FEWEST_MINUTES = 10  # a shorter length is probably in hours
MOST_MINUTES = 24 * 60


def days(table: Table, column: str, among: Collection[date] = ()) -> list[date]:
    """A column of dates.

    01/06/2027 may have its day or its month first. The order is the one in which every cell is a
    date, or failing that, in which every date is `among` these. If both remain, it is refused.
    """
    cells = table.text(column)
    both_orders = [[_day(cell, day_first) for cell in cells] for day_first in (True, False)]
    best = min(both_orders, key=lambda found: found.count(None))
    if None in best:
        index = best.index(None)
        raise table.error(index, f"{column} {cells[index]!r} is no date; write it as 2027-06-25")
    complete = [[day for day in found if day] for found in both_orders if None not in found]
    possible = [found for found in complete if set(found) <= set(among)] or complete
    for index, (day, other_day) in enumerate(zip(possible[0], possible[-1], strict=True)):
        cell = f"{column} {cells[index]!r}"
        if day != other_day:
            raise table.error(index, f"{cell} may be {day} or {other_day}; write the one you mean")
        weekday = _WEEKDAY.search(cells[index])
        if weekday and WEEKDAYS.index(weekday[1].casefold()) != day.weekday():
            raise table.error(index, f"{cell} is a {day:%A}")
    return possible[0]


def clocks(table: Table, column: str, earliest_hour: int = EARLIEST_HOUR) -> list[time]:
    """A column of times of day, such as 14:30, 1430, 14h30 or 2:30 pm."""
    found = []
    for index, cell in enumerate(table.text(column)):
        match = _CLOCK.fullmatch(cell.replace("\u202f", " "))
        hour, minute = (int(match[1]), int(match[2] or 0)) if match else (24, 0)
        if match and match[3] and hour <= 12:
            hour = hour % 12 + 12 * (match[3][0] in "pP")
        elif hour < earliest_hour:  # a spreadsheet turns a typed 2:30 into 02:30
            raise table.error(index, f"{column} {cell!r} may be am or pm; add the one you mean")
        if hour > 23 or minute > 59:
            raise table.error(index, f"{column} {cell!r} is no time of day; write it as 14:30")
        found.append(time(hour, minute))
    return found


def minutes(table: Table, column: str) -> list[float]:
    """A column of lengths of time, in minutes. 150, 150 min, 2:30 and 2h30 are all the same."""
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
    """The date in this order, or None. A date with points, as in 1.6.2027, has its day first."""
    numeric = _DAY_OR_MONTH_FIRST.search(cell)
    day_first = bool(numeric and (day_first or numeric[1] == "."))
    try:
        day, with_other_defaults = (
            parser.parse(cell, dayfirst=day_first, default=default, ignoretz=True).date()
            for default in _UNLIKE_DEFAULTS
        )
    except (ValueError, ArithmeticError):
        return None
    if day != with_other_defaults:  # dateutil has filled in a missing part
        return None
    if numeric:
        leading_number = int(re.split(r"\D", numeric[0])[0])
        if leading_number != (day.day if day_first else day.month):  # dateutil has swapped them
            return None
    return day
