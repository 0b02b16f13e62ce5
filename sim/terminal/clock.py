"""The time of day, and the date, at which a shift's time 0 falls."""

from dataclasses import dataclass
from datetime import datetime, timedelta

DAY_S = 86_400
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Clock:
    """The terminal's own wall clock, which knows no time zone."""

    start_s: float  # since 1970 if it is dated, and else since midnight
    dated: bool = False

    def stamp(self, time_s: float) -> str:
        """For a file: 2027-03-01 06:30:15, or with no date 06:30:15."""
        moment = _EPOCH + timedelta(seconds=round(self.start_s + time_s))
        return f"{moment:%Y-%m-%d %H:%M:%S}" if self.dated else f"{moment:%H:%M:%S}"

    def shown(self, time_s: float) -> str:
        """For a person: 06:30, or after midnight 01:15 +1d."""
        minute = round((self.start_s % DAY_S + time_s) / 60)
        days, minute = divmod(minute, DAY_S // 60)
        return f"{minute // 60:02}:{minute % 60:02}" + f" {days:+}d" * bool(days)
