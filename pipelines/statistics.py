"""Means with 95% intervals, and paired comparisons."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


@dataclass(frozen=True)
class Paired:
    """How much lower a method's values are than a baseline's, on the same instances."""

    gain: Interval
    gain_pct: Interval  # of the baseline's mean
    p_value: float  # Wilcoxon's signed-rank test, two-sided


def interval(values: np.ndarray) -> Interval:
    """The mean and its 95% Student-t interval. A single value has no width."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return Interval(mean, mean, mean)
    half = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values)))
    return Interval(mean, mean - half, mean + half)


def paired(values: np.ndarray, baseline: np.ndarray) -> Paired:
    from scipy import stats  # which takes most of a second to load

    saved = np.asarray(baseline, float) - values
    scale = abs(float(np.mean(baseline)))
    return Paired(
        gain=interval(saved),
        gain_pct=interval(100 * saved / scale if scale else np.zeros_like(saved)),
        p_value=float(stats.wilcoxon(saved).pvalue) if saved.any() else 1.0,
    )
