"""Times as exports and spreadsheets spell them: 2015-06-02 15:04:00 or 06/02/2015 03:04 PM."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from data.errors import InputError
from data.mentions import setting

_CLOCKS = ("%I:%M:%S %p", "%H:%M:%S", "%I:%M %p", "%H:%M")
_PLAIN_DAYS = ("%Y %b %d", "%d.%m.%Y", "%d.%m.%y", "%Y-%m-%d", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_DAY_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y")
_LEADING_NUMBERS = r"^(?P<first>\d\d?)[/-](?P<second>\d\d?)[/-]"
_OFFSET = r"(:\d\d(?:\.\d+)?(?: [AP]M)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_OFFSET_PARTS = r"(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?$"
# Seconds since 1970, for the years 2001 to 2033; or milli-, micro- or nanoseconds.
_UNIX_TIME = r"1\d{9}(?:\d{3}){0,3}(?:\.\d*)?"
_UNIX_DIGITS = 10


class DayComesFirstError(InputError):
    """A date such as 25/06/2015 was met while months were taken to come first."""


class TimeReader:
    """Reads one file's times, batch after batch.

    With the city's `timezone`, Unix times and times with an offset are converted to its clock.
    Without one, an offset is ignored, and Unix times are refused.
    """

    def __init__(self, day_first: bool | None = None, timezone: str | None = None) -> None:
        self._zone = None if timezone is None else _zone_named(timezone)
        days = (*(_DAY_FIRST if day_first else _MONTH_FIRST), *_PLAIN_DAYS)
        self._spellings = ["ISO8601", *(f"{day} {clock}" for day in days for clock in _CLOCKS)]
        self._order_is_known = day_first is not None
        self._ambiguous: str | None = None

    def check_order(self) -> None:
        """Once the whole file is read: refuse it if nothing has shown which number is the day."""
        if self._ambiguous:
            raise InputError(
                f"{self._ambiguous!r} may have its day or its month first; "
                f"pass {setting('day_first', True)} or {setting('day_first', False)}"
            )

    def seconds(self, cells: pd.Series) -> np.ndarray:
        """Seconds since 1970 on the city's clock; NaN where a cell is not a time."""
        if pd.api.types.is_datetime64_any_dtype(cells):
            times = pd.to_datetime(cells)
            return _seconds(
                times.dt.tz_convert(self._zone) if self._zone and times.dt.tz else times
            )
        written = cells.astype("str").fillna("").str.replace("\u202f", " ").str.strip()
        is_unix = written.str.fullmatch(_UNIX_TIME).to_numpy(bool)
        texts = written.str.replace(_OFFSET, r"\1", regex=True)
        seconds = self._spelt_seconds(texts.mask(is_unix, ""))
        if self._zone is None:
            if is_unix.sum() > np.isfinite(seconds).sum():
                raise InputError(
                    f"{written[is_unix].iloc[0]!r} is a Unix time, which does not show the local "
                    "hour; pass the city's time zone, "
                    f"as in {setting('timezone', 'Europe/London')} or {setting('timezone', 'UTC')}"
                )
            return seconds
        has_offset = (texts != written).to_numpy(bool)
        seconds[has_offset] -= _offsets_s(written[has_offset])
        seconds[is_unix] = written[is_unix].str[:_UNIX_DIGITS].astype(float)
        in_utc = (is_unix | has_offset) & np.isfinite(seconds)
        instants = pd.to_datetime(pd.Series(seconds[in_utc].astype(np.int64)), unit="s", utc=True)
        seconds[in_utc] = _seconds(instants.dt.tz_convert(self._zone))
        return seconds

    def _spelt_seconds(self, texts: pd.Series) -> np.ndarray:
        """Try each known format in turn on the cells that are still unread."""
        unread = texts[texts != ""]
        self._watch_order(unread)
        seconds = np.full(len(texts), np.nan)
        for spelling in list(self._spellings):
            if unread.empty:
                break
            found = _seconds(pd.to_datetime(unread, format=spelling, errors="coerce", utc=True))
            seconds[unread.index] = found
            unread = unread[np.isnan(found)]
            if len(unread) < len(found) / 2:
                # The next batch is probably spelt this way too, so try it first.
                self._spellings.remove(spelling)
                self._spellings.insert(0, spelling)
        return seconds

    def _watch_order(self, texts: pd.Series) -> None:
        """Look for evidence of whether the day or the month comes first, such as a 25."""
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


def _zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"{setting('timezone', name)} is no time zone; name one as America/New_York or UTC"
        ) from None


def _offsets_s(texts: pd.Series) -> np.ndarray:
    """The seconds by which each time is ahead of UTC. Each ends in an offset, Z or UTC."""
    parts = texts.str.extract(_OFFSET_PARTS)
    hours, minutes = (parts[name].astype(float).fillna(0) for name in ("hours", "minutes"))
    return np.where(parts["sign"] == "-", -1, 1) * (3600 * hours + 60 * minutes).to_numpy()


def _seconds(times: pd.Series) -> np.ndarray:
    whole = times.dt.tz_localize(None).to_numpy("datetime64[s]")
    return np.where(np.isnat(whole), np.nan, whole.astype(np.int64))
