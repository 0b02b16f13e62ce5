"""The periods in which exams can be sat."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from data import InputError, Table, TableSource, note, read_table
from data.mentions import column_setting
from data.tables.choices import column_name
from data.tables.days import clocks, days, minutes
from data.tables.numerals import readings
from data.tables.reader import has_columns
from data.words import counted

MAX_PERIODS = 500
LONGEST_BREAK = timedelta(days=300)
SEAT_WORDS = {"seats", "seat", "seating", "capacity", "desks", "places"}
HEADER_SYNONYMS = {
    "day": "date",
    "exam_date": "date",
    "time": "start",
    "start_time": "start",
    "end_time": "end",
    "capacity": "seats",
    **{
        word + unit: "minutes"
        for word in ("length", "duration", "exam_duration")
        for unit in ("", "_min", "_mins", "_minutes")
    },
}
SPAN_SYNONYMS = HEADER_SYNONYMS | {"from": "start", "to": "end", "until": "end", "finish": "end"}
_RANGE = re.compile(r"(?!\d{4}-\d\d-)(.+?) ?(?:to|[-\u2013\u2014]) ?(.+)", re.IGNORECASE)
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


def read_calendar(source: TableSource) -> list[Period]:
    """In the file's order. An empty cell of seats sets no limit."""
    # Where it is there it is required, since leaving out `minutes` is meant for the enrolments.
    lengths_given = ["minutes"] * has_columns(source, ["date", "start", "minutes"], SPAN_SYNONYMS)
    table = read_table(
        source,
        ["date", "start", *lengths_given],
        ["minutes", "end", "seats", "period"],
        SPAN_SYNONYMS,
    )
    split_ranges(table)
    if len(table) > MAX_PERIODS:
        raise table.error(MAX_PERIODS, f"the limit is {MAX_PERIODS} periods")
    starts = list(map(datetime.combine, days(table, "date"), clocks(table, "start")))
    lengths = _lengths(table, starts)
    names = table.names("period") if "period" in table else map(str, range(len(table)))
    seats = _seats(table)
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


def split_ranges(table: Table) -> None:
    """A start such as 9:00-11:00 holds the end too. In 2-4 pm, both are after noon."""
    ranges = list(map(_RANGE.fullmatch, table.columns["start"]))
    if "end" in table or not any(ranges) or ranges.count(None) > table.columns["start"].count(""):
        return
    table.columns["start"], table.columns["end"] = [], []
    for start, end in (found.groups() if found else ("", "") for found in ranges):
        one, other = re.fullmatch(r"(\d\d?)([:.]\d\d)?", start), re.match(r"(\d\d?).*[pP]", end)
        shares_pm = one and other and int(one[1]) % 12 <= int(other[1]) % 12
        table.columns["start"].append(f"{start} pm" if shares_pm else start)
        table.columns["end"].append(end)


def _seats(table: Table) -> list[float]:
    if "seats" in table:
        if unlimited := table.columns["seats"].count(""):
            note(table.source, f"seats is empty, so unlimited, in {counted(unlimited, 'period')}")
        return table.whole_numbers("seats", default=math.inf).tolist()
    for title, cell in () if table.source.choices.names_column("seats") else table.others.items():
        if readings(cell) and SEAT_WORDS.intersection(column_name(title).split("_")):
            raise InputError(
                f"{table.source}: no column is named seats; if {title!r} holds them, pass "
                f"{column_setting('seats', title)}, and for no limit, {column_setting('seats', '')}"
            )
    note(table.source, "no column seats, so no period has a limit")
    return [math.inf] * len(table)


def _lengths(table: Table, starts: list[datetime]) -> list[float]:
    if "end" not in table:
        if "minutes" not in table:
            raise InputError(f"{table.source}: a period needs its length, in minutes or as an end")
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
