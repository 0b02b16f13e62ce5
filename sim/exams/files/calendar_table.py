"""Read the calendar, which has a row for each period. Other tables share its titles for times."""

import math
import re
from datetime import datetime, timedelta
from itertools import pairwise

from data import InputError, Table, TableSource, note, read_table
from data.mentions import column_setting
from data.tables.choices import column_name
from data.tables.days import clocks, days, minutes
from data.tables.numerals import readings
from data.tables.reader import has_columns
from data.words import counted
from sim.exams.calendar import LONGEST_BREAK, MAX_PERIODS, Period

MAX_PENALTY = 10_000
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
# Such as 9:00-11:00 or 2 to 4 pm, but not a date such as 2027-06-04.
_RANGE = re.compile(r"(?!\d{4}-\d\d-)(.+?) ?(?:to|[-\u2013\u2014]) ?(.+)", re.IGNORECASE)


def read_calendar(source: TableSource) -> list[Period]:
    """The periods, in the file's order. An empty cell of seats sets no limit."""
    # A user who leaves out the column `minutes` means that of the enrolments. So if the calendar
    # has one, it is required, and cannot be left out.
    required = ["date", "start"]
    if has_columns(source, [*required, "minutes"], SPAN_SYNONYMS):
        required.append("minutes")
    optional = ["minutes", "end", "seats", "period", "penalty"]
    table = read_table(source, required, optional, SPAN_SYNONYMS)
    split_ranges(table)
    if len(table) > MAX_PERIODS:
        raise table.error(MAX_PERIODS, f"the limit is {MAX_PERIODS} periods")
    starts = list(map(datetime.combine, days(table, "date"), clocks(table, "start")))
    lengths = _lengths(table, starts)
    names = table.names("period") if "period" in table else map(str, range(len(table)))
    seats = _seats(table)
    penalties = table.whole_numbers("penalty", default=0, high=MAX_PENALTY).astype(int).tolist()
    periods = list(map(Period, names, starts, lengths, seats, penalties))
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
    """If every start is a range, such as 9:00-11:00, split it into the columns start and end."""
    cells = table.columns["start"]
    ranges = [_RANGE.fullmatch(cell) for cell in cells]
    if "end" in table or not any(ranges) or ranges.count(None) > cells.count(""):
        return
    times = [(found[1], found[2]) if found else ("", "") for found in ranges]
    table.columns["start"] = [_with_shared_pm(start, end) for start, end in times]
    table.columns["end"] = [end for _, end in times]


def _with_shared_pm(start: str, end: str) -> str:
    """In "2-4 pm" the start is after noon too, and in "11-1 pm" it is not."""
    bare_start = re.fullmatch(r"(\d\d?)([:.]\d\d)?", start)
    pm_end = re.match(r"(\d\d?).*[pP]", end)
    if bare_start and pm_end and int(bare_start[1]) % 12 <= int(pm_end[1]) % 12:
        return f"{start} pm"
    return start


def _seats(table: Table) -> list[float]:
    """Each period's seats. A column that seems to hold them under another title is refused."""
    if "seats" in table:
        if unlimited := table.columns["seats"].count(""):
            note(table.source, f"seats is empty, so unlimited, in {counted(unlimited, 'period')}")
        return table.whole_numbers("seats", default=math.inf).tolist()
    doubtful = {} if table.source.choices.names_column("seats") else table.others
    for title, cell in doubtful.items():
        if readings(cell) and SEAT_WORDS.intersection(column_name(title).split("_")):
            raise InputError(
                f"{table.source}: no column is named seats; if {title!r} holds them, pass "
                f"{column_setting('seats', title)}, and for no limit, {column_setting('seats', '')}"
            )
    note(table.source, "no column seats, so no period has a limit")
    return [math.inf] * len(table)


def _lengths(table: Table, starts: list[datetime]) -> list[float]:
    """Each period's minutes, which may be fewer than there are from its start to its end."""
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
