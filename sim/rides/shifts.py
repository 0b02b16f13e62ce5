"""Shifts, which say how many vehicles are on duty at each time of day."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.rides.model import DAY_S, DUTY, NOBODY


class Shift(NamedTuple):
    """One that does not end after it starts runs past midnight."""

    start_s: float
    end_s: float
    vehicles: int
    depot: int = NOBODY  # the place where its vehicles start, and to which they return

    def __str__(self) -> str:
        start, end = (divmod(int(time_s // 60), 60) for time_s in (self.start_s, self.end_s))
        return f"{start[0]:02}:{start[1]:02} to {end[0]:02}:{end[1]:02}"

    @property
    def hours(self) -> float:
        return ((self.end_s - self.start_s) % DAY_S or DAY_S) / 3600

    def covers(self, time_s: np.ndarray) -> np.ndarray:
        return (time_s - self.start_s) % DAY_S < 3600 * self.hours

    def spells(self) -> list[tuple[float, float, int]]:
        """The start, the end and the depot of each part that lies within one day.

        A day has the end of last night's shift and the start of tonight's. The first part is under
        way at midnight, so it has no depot to start from, and the second has no end.
        """
        if self.hours == 24:
            return [(0.0, np.inf, self.depot)]
        if self.start_s < self.end_s:
            return [(self.start_s, self.end_s, self.depot)]
        return [(0.0, self.end_s, NOBODY), (self.start_s, np.inf, self.depot)]


def all_day(vehicles: int) -> tuple[Shift]:
    return (Shift(0.0, DAY_S, vehicles),)


def duties(shifts: Sequence[Shift]) -> np.ndarray:
    """DUTY records for the shifts' vehicles, which are numbered in the order of the shifts."""
    parts = []
    first = 0
    for shift in shifts:
        for from_s, until_s, start_depot in shift.spells():
            part = np.empty(shift.vehicles, DUTY)
            part["vehicle"] = first + np.arange(shift.vehicles)
            part["from_s"], part["until_s"] = from_s, until_s
            part["start_depot"] = start_depot
            part["end_depot"] = shift.depot if until_s < np.inf else NOBODY
            parts.append(part)
        first += shift.vehicles
    return np.sort(np.concatenate(parts), order=["vehicle", "from_s"])


def apportion(total: int, weights: np.ndarray) -> np.ndarray:
    """Share a whole number in proportion to the weights. No share falls when the total grows.

    This is Jefferson's method: each further unit goes to the highest weight for each unit held.
    """
    shares = np.floor(total * weights / weights.sum()).astype(np.int64)
    for _ in range(total - shares.sum()):
        shares[(weights / (shares + 1)).argmax()] += 1
    return shares
