"""When a change can sensibly be stated as a percentage of a baseline."""

import numpy as np

STANDARD_ERRORS = 3.0  # by which the mean of values of both signs must lie away from zero
LARGEST_PCT = 1000.0  # beyond this, the baseline is too near zero beside the change


def is_scale_for(baseline: np.ndarray, change: float = 0.0) -> bool:
    """Whether the baseline's mean lies far enough from zero to measure a change against it."""
    mean = abs(float(np.mean(baseline)))
    if mean < 1e-9 or 100 * abs(change) > LARGEST_PCT * mean:
        return False
    if np.min(baseline) < 0 < np.max(baseline):
        return bool(mean > STANDARD_ERRORS * np.std(baseline, ddof=1) / np.sqrt(len(baseline)))
    return True
