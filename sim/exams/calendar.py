"""The periods in which exams can be sat."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from pathlib import Path

from data import InputError, Table, read_table
from data.days import clocks, days, minutes

MAX_PERIODS = 500
LONGEST_BREAK = timedelta(days=300)
HEADER_SYNONYMS = {
    "day": "date",
    "exam_date": "date",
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
    name: str  # the calendar's own, or its place there from 0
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
    lengths = _lengths(table, starts)
    names = table.names("period") if "period" in table else map(str, range(len(table)))
    seats = table.whole_numbers("seats", default=math.inf).tolist()
    periods = list(map(Period, names, starts, lengths, seats))
    for one, later in pairwise(sorted(range(len(table)), key=starts.__getitem__)):
        if periods[later].start < periods[one].end:
            raise table.error(later, f"the period overlaps that of row {table.row_numbers[one]}")
        if starts[later] - starts[one] > LONGEST_BREAK:
            raise table.error(
                later,
                f"{starts[later]:%Y-%m-%d} is long after {starts[one]:%Y-%m-%d}; a wrong year?",
            )
    return periods


def _lengths(table: Table, starts: list[datetime]) -> list[float]:
    if "end" not in table:
        if "minutes" not in table:
            raise InputError(f"{table.path}: a period needs its length, in minutes or as an end")
        return minutes(table, "minutes")
    ends = map(datetime.combine, starts, clocks(table, "end"))
    spans = [(end - start) / timedelta(minutes=1) for start, end in zip(starts, ends, strict=True)]
    lengths = minutes(table, "minutes") if "minutes" in table else spans
    for row, (span, length) in enumerate(zip(spans, lengths, strict=True)):
        if span <= 0:
            raise table.error(row, "the period does not end after it starts")
        if length > span:
            raise table.error(row, f"{length:g} minutes do not fit between the start and the end")
    return lengths
