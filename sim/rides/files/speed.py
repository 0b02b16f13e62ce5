"""Fit the speeds, by hour, at which simulated rides last as long as the real ones did."""

from datetime import date
from typing import NamedTuple

import numpy as np

from data.formats.trips import Trips
from sim.rides.city import City
from sim.rides.days.demand import FEWEST_TRIPS, Demand
from sim.rides.model import DAY_S

FEWEST_RIDES = 10  # with fewer timed rides, no speed is fitted
FEWEST_RIDES_OF_HOUR = 30  # an hour with fewer is pooled with the hours on both sides

# A ride is an outlier, as when a meter was left running, if it is so many times slower or faster
# than the median. Even the shortest ride may be held up for HOLD_UP_S on top of that.
OUTLIER_FACTOR = 4
HOLD_UP_S = 1800

PLAUSIBLE_KMH = 3, 130


class Speed(NamedTuple):
    kmh: float  # over the whole day
    pace: tuple[float, ...]  # as in `City`


def speed_of_trips(
    trips: Trips, rows_by_date: dict[date, np.ndarray], city: City, boarding_s: float
) -> Speed | None:
    """Fit the speed to the timed trips that are not held out for test. None if they show none."""
    assert trips.pickup_s is not None
    if trips.duration_s is None:
        return None
    rows = _rows_not_for_test(rows_by_date, city)
    rows = rows[~np.isnan(trips.duration_s[rows])]
    if not len(rows):
        return None
    km = city.km(city.places(trips.points[rows, 0]), city.places(trips.points[rows, 1]))
    hour = trips.pickup_s[rows] % DAY_S // 3600
    return _fitted_speed(km, trips.duration_s[rows], hour, boarding_s)


def _rows_not_for_test(rows_by_date: dict[date, np.ndarray], city: City) -> np.ndarray:
    # `Demand` splits by the days' sizes alone, so it splits the rows as it will the requests.
    demand = Demand(city, rows_by_date)
    is_used = np.ones(sum(len(rows) for rows in rows_by_date.values()), bool)
    for day in demand.dates["test"]:
        # No test day can be drawn from a smaller sample, so none of it is held out.
        if demand.is_split_by_date or len(rows_by_date[day]) >= FEWEST_TRIPS:
            is_used[demand.trips("test", day)] = False
    return np.flatnonzero(is_used)


def _fitted_speed(
    km: np.ndarray, duration_s: np.ndarray, hour: np.ndarray, boarding_s: float
) -> Speed | None:
    """Returns None if the durations show no plausible speed.

    A speed is the total distance over the total time, and not a mean of the rides' speeds, since
    the fleet that is needed depends on the total time with riders.
    """
    is_timed = (duration_s > 0) & (km > 0)
    if is_timed.sum() < FEWEST_RIDES:
        return None
    usual_s = km * np.median(duration_s[is_timed] / km[is_timed])
    # Where times are rounded, as to a quarter of an hour, a short ride may rightly last 0 s.
    tick_s = np.gcd.reduce(duration_s[is_timed].astype(np.int64))
    least_s = np.fmax(usual_s / OUTLIER_FACTOR - tick_s, 0)
    is_usual = (least_s <= duration_s) & (duration_s <= usual_s * OUTLIER_FACTOR + HOLD_UP_S)
    rides = np.bincount(hour[is_usual], minlength=24)
    driven_km = np.bincount(hour[is_usual], km[is_usual], minlength=24)
    driving_s = np.bincount(hour[is_usual], duration_s[is_usual] - boarding_s, minlength=24)

    def speed_kmh(hours: np.ndarray) -> float:
        return float(3600 * driven_km[hours].sum() / max(driving_s[hours].sum(), 1))

    day_kmh = speed_kmh(np.arange(24))
    if not PLAUSIBLE_KMH[0] <= day_kmh <= PLAUSIBLE_KMH[1]:
        return None
    hour_kmh = np.clip(
        [speed_kmh(_hours_around(each, rides)) for each in range(24)], *PLAUSIBLE_KMH
    )
    return Speed(round(day_kmh, 1), tuple(np.round(day_kmh / hour_kmh, 2).tolist()))


def _hours_around(hour: int, rides: np.ndarray) -> np.ndarray:
    """The narrowest span of hours around this one that has enough rides, or else the whole day."""
    for reach in range(12):
        hours = np.arange(hour - reach, hour + reach + 1) % 24
        if rides[hours].sum() >= FEWEST_RIDES_OF_HOUR:
            return hours
    return np.arange(24)
