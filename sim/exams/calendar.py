"""The periods in which exams can be sat."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from data import InputError

MAX_PERIODS = 500
LONGEST_BREAK = timedelta(days=300)  # a date further than this from the others has a wrong year
_DAILY_STARTS = time(9), time(12), time(15)


@dataclass(frozen=True)
class Period:
    name: str  # from the calendar, or else its number there, counted from 0
    start: datetime
    minutes: float
    seats: float = math.inf
    penalty: int = 0  # points for each student who sits an exam in it

    @property
    def end(self) -> datetime:
        return self.start + timedelta(minutes=self.minutes)


def check_period_count(count: int) -> None:
    if not 1 <= count <= MAX_PERIODS:
        raise InputError(f"there must be from 1 to {MAX_PERIODS} periods, not {count:,}")


def made_up_calendar(count: int, seats: float = math.inf) -> list[Period]:
    """Periods for a problem that gives only their number: three a day, of three hours each."""
    check_period_count(count)
    periods = []
    for index in range(count):
        day, slot = divmod(index, len(_DAILY_STARTS))
        start = datetime.combine(date(2001, 1, 1) + timedelta(day), _DAILY_STARTS[slot])
        periods.append(Period(str(index), start, 180, seats))
    return periods
