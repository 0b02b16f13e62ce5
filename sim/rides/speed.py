"""The one speed at which simulated rides last as long as the real ones."""

import numpy as np

FEWEST_RIDES = 10
OUTLIER_FACTOR = 4  # slower or faster than the median, as when a meter is left running
HOLD_UP_S = 1800  # that even the shortest ride may meet
PLAUSIBLE_KMH = 3, 130


def fitted_speed_kmh(km: np.ndarray, duration_s: np.ndarray, boarding_s: float) -> float | None:
    """None if the durations show no speed. An unknown duration is NaN.

    It is a ratio of totals, since the fleet that is needed depends on the total time with riders.
    """
    is_timed = (duration_s > 0) & (km > 0)
    if is_timed.sum() < FEWEST_RIDES:
        return None
    usual_s = km * np.median(duration_s[is_timed] / km[is_timed])
    # Where times are rounded, as to a quarter of an hour, a short ride may rightly last 0 s.
    tick_s = np.gcd.reduce(duration_s[is_timed].astype(np.int64))
    least_s = np.fmax(usual_s / OUTLIER_FACTOR - tick_s, 0)
    is_usual = (least_s <= duration_s) & (duration_s <= usual_s * OUTLIER_FACTOR + HOLD_UP_S)
    driving_s = (duration_s[is_usual] - boarding_s).sum(dtype=float)
    speed_kmh = round(float(3600 * km[is_usual].sum() / max(driving_s, 1)), 1)
    return speed_kmh if PLAUSIBLE_KMH[0] <= speed_kmh <= PLAUSIBLE_KMH[1] else None
