"""The speeds, by hour, at which simulated rides last as long as the real ones."""

from typing import NamedTuple

import numpy as np

FEWEST_RIDES = 10
FEWEST_RIDES_OF_HOUR = 30  # with fewer, the hours on both sides count too
OUTLIER_FACTOR = 4  # slower or faster than the median, as when a meter is left running
HOLD_UP_S = 1800  # that even the shortest ride may meet
PLAUSIBLE_KMH = 3, 130


class Speed(NamedTuple):
    kmh: float  # over the whole day
    pace: tuple[float, ...]  # as in `City`


def fitted_speed(
    km: np.ndarray, duration_s: np.ndarray, hour: np.ndarray, boarding_s: float
) -> Speed | None:
    """None if the durations show no speed. An unknown duration is NaN.

    Each is a ratio of totals, since the fleet that is needed depends on the total time with riders.
    """
    is_timed = (duration_s > 0) & (km > 0)
    if is_timed.sum() < FEWEST_RIDES:
        return None
    usual_s = km * np.median(duration_s[is_timed] / km[is_timed])
    # Where times are rounded, as to a quarter of an hour, a short ride may rightly last 0 s.
    tick_s = np.gcd.reduce(duration_s[is_timed].astype(np.int64))
    least_s = np.fmax(usual_s / OUTLIER_FACTOR - tick_s, 0)
    is_usual = (least_s <= duration_s) & (duration_s <= usual_s * OUTLIER_FACTOR + HOLD_UP_S)
    by_hour = [
        np.bincount(hour[is_usual], weights, 24)
        for weights in (None, km[is_usual], duration_s[is_usual] - boarding_s)
    ]
    rides, driven_km, driving_s = by_hour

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
