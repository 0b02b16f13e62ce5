"""The periods in which exams can be sat."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from pathlib import Path

from data import InputError, read_table
from data.days import clocks, days, minutes

MAX_PERIODS = 500
HEADER_SYNONYMS = {
    "day": "date",
    "time": "start",
    "start_time": "start",
    "end_time": "end",
    "capacity": "seats",
    **dict.fromkeys(["length", "length_min", "length_minutes"], "minutes"),
    **dict.fromkeys(["duration", "duration_min", "duration_minutes"], "minutes"),
}
_DAILY_STARTS = time(9), time(12), time(15)


@dataclass(frozen=True)
class Period:
    name: str  # what pins and forbidden periods call it
    start: datetime
    minutes: float
    seats: float = math.inf

    @property
    def end(self) -> datetime:
        return self.start + timedelta(minutes=self.minutes)


def check_period_count(count: int) -> None:
    if not 1 <= count <= MAX_PERIODS:
        raise InputError(f"there must be from 1 to {MAX_PERIODS} periods, not {count:,}")


def made_up_calendar(count: int, seats: float = math.inf) -> list[Period]:
    """For a bare number of periods: three a day, day after day."""
    check_period_count(count)
    slots = (divmod(index, len(_DAILY_STARTS)) for index in range(count))
    starts = (
        datetime.combine(date(2001, 1, 1) + timedelta(day), _DAILY_STARTS[slot])
        for day, slot in slots
    )
    return [Period(str(index), start, 180, seats) for index, start in enumerate(starts)]


def read_calendar(path: Path) -> list[Period]:
    """In the file's order. An empty cell of seats sets no limit."""
    table = read_table(
        path, ["date", "start", "seats"], ["minutes", "end", "period"], HEADER_SYNONYMS
    )
    if len(table) > MAX_PERIODS:
        raise table.error(MAX_PERIODS, f"the limit is {MAX_PERIODS} periods")
    starts = list(map(datetime.combine, days(table, "date"), clocks(table, "start")))
    if "minutes" in table:
        lengths = minutes(table, "minutes")
    elif "end" in table:
        ends = zip(starts, clocks(table, "end"), strict=True)
        lengths = [
            (datetime.combine(start, end) - start) / timedelta(minutes=1) for start, end in ends
        ]
        if min(lengths) <= 0:
            raise table.error(
                lengths.index(min(lengths)), "the period does not end after it starts"
            )
    else:
        raise InputError(f"{path}: a period needs its length, in a column named minutes or end")
    names = table.names("period") if "period" in table else map(str, range(len(table)))
    seats = table.whole_numbers("seats", default=math.inf).tolist()
    periods = list(map(Period, names, starts, lengths, seats))
    for one, later in pairwise(sorted(range(len(table)), key=starts.__getitem__)):
        if periods[later].start < periods[one].end:
            raise table.error(later, f"the period overlaps that of row {table.row_numbers[one]}")
    return periods
