"""Times as exports and spreadsheets spell them: 2015-06-02 15:04:00 or 06/02/2015 03:04 PM."""

import numpy as np
import pandas as pd

from data.errors import InputError

_CLOCKS = ("%I:%M:%S %p", "%H:%M:%S", "%I:%M %p", "%H:%M")
_PLAIN_DAYS = ("%Y %b %d", "%d.%m.%Y", "%d.%m.%y", "%Y-%m-%d", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y")
_LEADING_NUMBERS = r"^(?P<first>\d\d?)[/-](?P<second>\d\d?)[/-]"
_OFFSET = r"(:\d\d(?:\.\d+)?(?: [AP]M)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"


class DayComesFirstError(InputError):
    """A date such as 25/06/2015 was met while months were taken to come first."""


class TimeReader:
    """Reads one file's times, batch after batch."""

    def __init__(self, day_first: bool | None = None) -> None:
        days = (*(_DAY_FIRST if day_first else _MONTH_FIRST), *_PLAIN_DAYS)
        self._spellings = ["ISO8601", *(f"{day} {clock}" for day in days for clock in _CLOCKS)]
        self._order_is_known = day_first is not None
        self._ambiguous: str | None = None

    def check_order(self) -> None:
        """Once the whole file is read: refuse it if nothing has shown which number is the day."""
        if self._ambiguous:
            raise InputError(
                f"{self._ambiguous!r} may have its day or its month first; pass --day-first or "
                "--month-first, or set day_first in the config"
            )

    def seconds(self, cells: pd.Series) -> np.ndarray:
        """Seconds since 1970 on the file's own clock; NaN where a cell is not a time."""
        if pd.api.types.is_datetime64_any_dtype(cells):
            return _seconds(pd.to_datetime(cells))
        texts = cells.astype("str").str.replace("\u202f", " ").str.strip()
        texts = texts.str.replace(_OFFSET, r"\1", regex=True)
        unread = texts[texts.notna() & (texts != "")]
        self._watch_order(unread)
        seconds = np.full(len(cells), np.nan)
        for spelling in list(self._spellings):
            if unread.empty:
                break
            found = _seconds(pd.to_datetime(unread, format=spelling, errors="coerce", utc=True))
            seconds[unread.index] = found
            unread = unread[np.isnan(found)]
            if len(unread) < len(found) / 2:  # so the next batch will be spelt this way too
                self._spellings.sort(key=spelling.__ne__)
        return seconds

    def _watch_order(self, texts: pd.Series) -> None:
        if self._order_is_known:
            return
        dates = texts[texts.str.match(_LEADING_NUMBERS)]
        if dates.empty:
            return
        numbers = dates.str.extract(_LEADING_NUMBERS).astype(int)
        day_leads, day_follows = numbers["first"] > 12, numbers["second"] > 12
        if day_leads.sum() > day_follows.sum():
            raise DayComesFirstError(f"{dates[day_leads].iloc[0]!r} has its day first")
        # The twelve-hour clock marks an American export.
        self._order_is_known = bool(day_follows.any() or dates.str.endswith("M").any())
        either_way = dates[numbers["first"] != numbers["second"]]
        if self._order_is_known:
            self._ambiguous = None
        elif len(either_way):
            self._ambiguous = either_way.iloc[0]


def _seconds(times: pd.Series) -> np.ndarray:
    whole = times.dt.tz_localize(None).to_numpy("datetime64[s]")
    return np.where(np.isnat(whole), np.nan, whole.astype(np.int64))
