"""Fit the speeds, by hour, at which simulated rides last as long as the real ones did."""

from typing import NamedTuple

import numpy as np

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


def fitted_speed(
    km: np.ndarray, duration_s: np.ndarray, hour: np.ndarray, boarding_s: float
) -> Speed | None:
    """Returns None if the durations show no plausible speed. An unknown duration is NaN.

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
