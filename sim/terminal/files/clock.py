"""The time of day, and the date, at which a shift's time 0 falls."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

DAY_S = 86_400
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Clock:
    """The terminal's own wall clock, which keeps the offset from UTC that it started with."""

    # The shift's start, in seconds since 1970 if it is dated, or else since midnight.
    start_s: float
    dated: bool = False
    offset_s: float | None = None  # from UTC, if the user gave one

    def lead_s(self, offset_s: float | None) -> float:
        """How far ahead of this clock a time with the given offset from UTC reads.

        If either has no offset, both are taken for local time. But a time in UTC is refused on a
        clock without an offset, since it is rarely local.
        """
        if offset_s == 0 and self.offset_s is None:
            raise ValueError(
                "is in UTC, and the shift has no zone; give `start` as in 2027-06-25T06:00+02:00"
            )
        return 0.0 if offset_s is None or self.offset_s is None else offset_s - self.offset_s

    def stamp(self, time_s: float, down_to: str = "seconds") -> str:
        """A time for a file: 2027-03-01 06:30:15 and any offset, or without a date 06:30:15."""
        moment = _EPOCH + timedelta(seconds=round(self.start_s + time_s))
        if self.offset_s is not None:
            moment = moment.replace(tzinfo=timezone(timedelta(seconds=self.offset_s)))
        return moment.isoformat(" ", down_to) if self.dated else moment.time().isoformat(down_to)

    def shown(self, time_s: float) -> str:
        """A time for a person: 06:30, or after midnight 01:15 +1d."""
        minute = round((self.start_s % DAY_S + time_s) / 60)
        days, minute = divmod(minute, DAY_S // 60)
        text = f"{minute // 60:02}:{minute % 60:02}"
        return f"{text} {days:+}d" if days else text
