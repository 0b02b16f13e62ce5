"""Read the moments in a user's files, such as when a pause starts.

A column whose title ends in `_s`, such as `start_s`, holds seconds since the shift began. Without
that ending, as in `start`, it holds times of day or timestamps.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, SupportsIndex

import numpy as np

from data import Choices, InputError, Table
from data.tables.choices import column_name
from data.tables.numerals import readings
from sim.terminal.files.clock import DAY_S, Clock

MAX_MOMENT_S = 1e7  # from the start of the shift

# Makes the error for a cell's index and its fault.
CellError = Callable[[SupportsIndex, str], InputError]

_UNIX_TIME = re.compile(r"[12]\d{9}(\d{3})?([.,]\d+)?")  # in seconds or milliseconds
# Such as 0600, 7.30 or 143015, any of which could also be a number of seconds.
_BARE_CLOCK_TIME = re.compile(r"([01]?\d|2[0-3])[.,]?[0-5]\d([0-5]\d)?")
# The end of a timestamp that has a zone, such as :15Z or :15+02:00.
_OFFSET = re.compile(r":\d\d[\d.]*(?: [AP]M)? ?(?:Z|UTC|([+-])([01]\d):?([0-5]\d)?)$")
_TIME_OF_DAY = re.compile(
    r"(?:1(?:899|900)-\S+ )?"  # a spreadsheet's date for a time that has none
    r"(?P<hour>\d\d?(?=[:h]| ?[ap])|(?:\d\d|[1-9])(?=\.\d\d)|\d\d(?=\d\d))"
    r"(?:[:.h]?(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?|h)?"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)


def seconds(
    table: Table, column: str, high: float, default: float | None = None, low: float = 0
) -> np.ndarray:
    """Read a column of seconds, and refuse it if it seems to hold clock times.

    A cell with a colon is refused. So is a column such as 0600, 1430, in which every number could
    be a clock time and one has a leading zero.
    """
    cells = table.columns.get(column, [])
    times = [cell for cell in cells if re.search("[1-9]", cell)]
    padded = [cell for cell in times if re.match(r"0\d[\d.,]{2}", cell)]
    if padded and all(map(_BARE_CLOCK_TIME.fullmatch, times)):
        suspects = padded
    else:
        suspects = [cell for cell in times if ":" in cell]
    if suspects:
        cell = suspects[0]
        raise table.error(
            cells.index(cell),
            f"{column} {cell} may be a time on the clock; write seconds with no zeros in front, "
            "or for a moment of the shift, drop the _s from the column's title",
        )
    return table.numbers(column, low, high, default)


def moment_columns(choices: Choices, *stems: str) -> tuple[list[str], dict[str, str]]:
    """For `read_table`: the optional columns and the synonyms under which these may stand."""
    optional: list[str] = []
    synonyms: dict[str, str] = {}
    for stem in stems:
        names = [name for name in (stem, f"{stem}_s") if choices.names_column(name)]
        optional += names or [f"{stem}_s"]
        endings = ("", "_s", "_time", "_at", "_timestamp", "_datetime")
        synonyms |= {stem + end: optional[-1] for end in endings if stem + end != optional[-1]}
    return optional, synonyms


@dataclass(frozen=True)
class Moments:
    """A column of moments. Each cell has a value in one of the three arrays, or none if empty.

    A date such as 03/04/2027 has two *readings*, with the month first and with the day first. Both
    are kept until the shift's start shows which is meant.
    """

    cells: Sequence[str]
    error: CellError
    elapsed_s: np.ndarray  # since the shift began
    of_day_s: np.ndarray  # since midnight
    stamps_s: np.ndarray  # since 1970, by reading and cell

    @classmethod
    def of_column(cls, table: Table, stem: str, high_s: float = MAX_MOMENT_S) -> Self:
        """The column `stem` or `stem_s`, of a table that was read with `moment_columns`."""
        column = stem if stem in table else f"{stem}_s"
        cells, title = table.columns.get(column, [""] * len(table)), table.titles.get(column, stem)

        def error(index: SupportsIndex, cause: str) -> InputError:
            return table.error(index, f"{title} {cells[int(index)]!r} {cause}")

        chosen = {(ours, column_name(theirs)) for ours, theirs in table.source.choices.columns}
        said_to_be_seconds = (f"{stem}_s", column_name(title)) in chosen
        if not column_name(title).endswith("_s") and not (
            said_to_be_seconds and all(readings(cell) for cell in cells if cell)
        ):
            return cls._on_the_clock(cells, error)
        unix_times = [cell for cell in cells if _UNIX_TIME.fullmatch(cell)]
        if unix_times and high_s == MAX_MOMENT_S:  # a caller that allows them sets a higher limit
            raise error(
                cells.index(unix_times[0]),
                "looks like Unix time; give seconds since the shift began, or drop the _s from "
                "the column's title and write it as 2027-06-25 14:30",
            )
        return cls._elapsed(cells, error, seconds(table, column, high_s, np.nan))

    @classmethod
    def of_option(cls, option: str, text: str, may_be_seconds: bool = False) -> Self:
        def error(_: SupportsIndex, cause: str) -> InputError:
            return InputError(f"{option} {text!r} {cause}")

        if may_be_seconds and re.fullmatch(r"[1-9]\d{0,6}(\.\d+)? ?s?", text):
            return cls._elapsed([text], error, np.array([float(text.removesuffix("s"))]))
        return cls._on_the_clock([text], error)

    @classmethod
    def _elapsed(cls, cells: Sequence[str], error: CellError, elapsed_s: np.ndarray) -> Self:
        blank = np.full(len(cells), np.nan)
        return cls(cells, error, elapsed_s, blank, blank[None])

    @classmethod
    def _on_the_clock(cls, cells: Sequence[str], error: CellError) -> Self:
        of_day_s = np.array([time_of_day_s(cell) for cell in cells])
        unread = np.isnan(of_day_s) & np.array([bool(cell) for cell in cells])
        dated = [
            cell if left and not readings(cell) else ""
            for cell, left in zip(cells, unread, strict=True)
        ]
        stamps_s = _stamps_s(dated)
        unreadable = unread & np.isnan(stamps_s[0])
        if unreadable.any():
            raise error(
                unreadable.argmax(),
                "is no clock time; write it as 14:30 or 2027-06-25 14:30. Seconds go in a column "
                "whose title ends in _s",
            )
        return cls(cells, error, np.full(len(cells), np.nan), of_day_s, stamps_s)

    @property
    def on_the_clock(self) -> np.ndarray:
        return ~np.isnan(self.of_day_s) | ~np.isnan(self.stamps_s[0])

    @cached_property
    def offsets_s(self) -> np.ndarray:
        """Each cell's offset from UTC, or NaN if it gives none."""
        return np.array([*map(_offset_s, self.cells)])

    def earliest(self, among: np.ndarray) -> Clock:
        """A clock that starts at the earliest of the clock times which `among` selects.

        Times of day are taken to begin after their longest gap, so 23:00 is earlier than 01:00. Of
        two readings of the dates, the one that keeps them closer together counts.
        """
        stamps_s = self.stamps_s[:, among]
        if np.isnan(stamps_s).all():
            times_s = np.unique(self.of_day_s[among])
            return Clock(float(times_s[np.diff(times_s, prepend=times_s[-1] - DAY_S).argmax()]))
        offsets_s = self.offsets_s[among]
        given_s = offsets_s[~np.isnan(offsets_s)]
        offset_s = float(given_s[0]) if len(given_s) else None
        stamps_s = stamps_s - np.nan_to_num(offsets_s - (offset_s or 0))
        spans_s = np.nanmax(stamps_s, axis=1) - np.nanmin(stamps_s, axis=1)
        if len(spans_s) > 1 and spans_s[0] == spans_s[1]:
            raise self.error(
                int(np.flatnonzero(among)[np.nanargmin(stamps_s[0])]),
                "may have its day or its month first; give `start` as in 2027-06-25T06:00",
            )
        return Clock(float(np.nanmin(stamps_s[spans_s.argmin()])), True, offset_s)

    def since_start_s(self, clock: Clock | None, from_s: float | np.ndarray = 0.0) -> np.ndarray:
        """Each moment in seconds since the shift began, or NaN for an empty cell.

        A time of day is its first occurrence from `from_s` on. Of two readings of the dates, the
        one nearer to the shift counts.
        """
        if not self.on_the_clock.any():
            return self.elapsed_s
        if clock is None:
            raise self.error(
                int(self.on_the_clock.argmax()),
                "is on the clock, and nothing says when the shift starts; give `start` as in 06:00",
            )
        has_date = ~np.isnan(self.stamps_s[0])
        if has_date.any() and not clock.dated:
            cause = "has a date, and the shift has none; give `start` as in 2027-06-25T06:00"
            raise self.error(has_date.argmax(), cause)
        readings_s = self.stamps_s - clock.start_s
        for index in np.flatnonzero(~np.isnan(self.offsets_s)):
            try:
                readings_s[:, index] -= clock.lead_s(self.offsets_s[index])
            except ValueError as error:
                raise self.error(index, str(error)) from None
        stamped_s = min(readings_s, key=lambda each: np.nansum(abs(each)))
        too_far = abs(stamped_s) > MAX_MOMENT_S
        if too_far.any():
            index = too_far.argmax()
            raise self.error(index, f"is months from the start of the shift, {clock.stamp(0)}")
        return np.fmax(stamped_s, from_s + (self.of_day_s - clock.start_s - from_s) % DAY_S)

    def until_s(self, ends: "Moments") -> np.ndarray:
        """The time from each moment to the same row of `ends`, or NaN if either is empty.

        It needs no clock. Two times of day are taken to lie within 12 hours of each other.
        """
        spans_s = [last - first for first in self.stamps_s for last in ends.stamps_s]
        stamped_s = min(spans_s, key=lambda each: np.nansum(abs(each)))
        stamped_s = stamped_s - np.nan_to_num(ends.offsets_s - self.offsets_s)
        first_s, last_s = (np.fmax(each.of_day_s, each.stamps_s[0]) for each in (self, ends))
        around_s = (last_s - first_s + DAY_S / 2) % DAY_S - DAY_S / 2  # midnight may lie between
        on_clock_s = np.where(np.isnan(stamped_s), around_s, stamped_s)
        return np.fmax(ends.elapsed_s - self.elapsed_s, on_clock_s)


def time_of_day_s(cell: str) -> float:
    """The seconds since midnight of 14:30, 14.30, 1430, 14h30 or 2:30 pm; otherwise NaN."""
    parts = _TIME_OF_DAY.fullmatch(cell)
    if not parts:
        return np.nan
    hour = int(parts["hour"])
    if parts["half"] and hour <= 12:
        hour %= 12
        if parts["half"] in "pP":
            hour += 12
    time_s = 3600 * hour + 60 * int(parts["minute"] or 0) + float(parts["second"] or 0)
    return time_s % DAY_S if time_s <= DAY_S else np.nan


def _offset_s(cell: str) -> float:
    found = _OFFSET.search(cell)
    if not found:
        return np.nan
    sign, hours, minutes = found.groups("0")
    return (3600.0 * int(hours) + 60 * int(minutes)) * (-1 if sign == "-" else 1)


def _stamps_s(cells: list[str]) -> np.ndarray:
    """Timestamps by reading and cell.

    There are two readings, month first and day first, unless they agree or one reads more cells.
    """
    if not any(cells):
        return np.full((1, len(cells)), np.nan)
    import pandas as pd

    from data.tables.dates import TimeReader

    both = np.array([TimeReader(first).seconds(pd.Series(cells)) for first in (False, True)])
    if np.array_equal(both[0], both[1], equal_nan=True):
        return both[:1]
    unread = np.isnan(both).sum(axis=1)
    return both[unread == unread.min()]
