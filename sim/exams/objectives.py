"""What a student pays for two exams in different periods, under each objective."""

from collections.abc import Callable, Sequence
from datetime import timedelta

import numpy as np

from sim.exams.calendar import Period

Points = Callable[[Period, Period, int], int]
"""A student's points, given the earlier period, the later one, and how many periods apart."""

REST_POINTS = {3: 16, 12: 8, 24: 4, 36: 2, 48: 1}  # for a rest of under so many hours
VIOLATION_WEIGHT = 100  # under `seats`, of a student's clash and of a missing seat


def _proximity(earlier: Period, later: Period, apart: int) -> int:
    """Carter's cost: 16, 8, 4, 2 or 1 for exams that are 1 to 5 periods apart."""
    return 32 >> apart


def _back_to_back(earlier: Period, later: Period, apart: int) -> int:
    return int(apart == 1 and earlier.start.date() == later.start.date())


def _short_rest(earlier: Period, later: Period, apart: int) -> int:
    rest_h = (later.start - earlier.end) / timedelta(hours=1)
    for hours, points in REST_POINTS.items():
        if rest_h < hours:
            return points
    return 0


OBJECTIVES: dict[str, Points] = {
    "proximity": _proximity,
    "seats": _back_to_back,
    "calendar": _short_rest,
}


def spacing_points(objective: str, periods: Sequence[Period]) -> np.ndarray:
    """A student's points for every two periods. The diagonal is 0, as a clash is no spacing."""
    points = np.zeros((len(periods), len(periods)), np.int32)
    in_time = sorted(range(len(periods)), key=lambda index: periods[index].start)
    for place, one in enumerate(in_time):
        for apart, later in enumerate(in_time[place + 1 :], 1):
            points[one, later] = OBJECTIVES[objective](periods[one], periods[later], apart)
    return points + points.T


def prices_violations(objective: str) -> bool:
    """Whether an invalid timetable still has a cost, which can be compared with others."""
    return objective == "seats"
