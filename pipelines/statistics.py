"""Means with 95% intervals, and tests of one method against another.

Several samples may be repeats of one instance, as when a simulator picks among a few files. Each
function then takes `groups`, which gives such samples the same label. A repeat counts in the mean,
but adds no evidence: intervals use cluster-robust standard errors, and tests take each group once.
"""

import math
from dataclasses import dataclass

import numpy as np

from data.percentages import is_scale_for
from pipelines.numbers import cost_format


@dataclass(frozen=True)
class Interval:
    """A single sample gives one with no width. A figure that is not defined is NaN."""

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        if math.isnan(self.mean):
            return "n/a"
        if self.low == self.high:
            return f"{self.mean:{spec}}"
        return f"{self.mean:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def __neg__(self) -> "Interval":
        return Interval(-self.mean, -self.high, -self.low)


@dataclass(frozen=True)
class Difference:
    """How much lower a method's values are than a baseline's."""

    gain: Interval
    gain_pct: Interval  # of the baseline's mean; NaN where that is too near zero
    p_value: float  # of a rank test, two-sided; NaN for a single sample

    @property
    def change_pct(self) -> Interval:
        """Negative where the method's values are lower."""
        return -self.gain_pct

    @property
    def has_percentage(self) -> bool:
        return not math.isnan(self.gain_pct.mean)

    def share(self, lower: str = "less", higher: str = "more", digits: int = 1) -> str:
        """Such as "65.0% more (95% interval 60.0% to 70.0%)", and never with a minus sign.

        Where a percentage would be nonsense, the difference is in the measure's own unit.
        """
        if self.has_percentage:
            gain, spec, unit = self.gain_pct, f".{digits}f", "%"
        else:
            gain, spec, unit = self.gain, cost_format(self.gain.mean, digits=4), ""
        mean, low, high = (f"{abs(end):{spec}}{unit}" for end in (gain.mean, gain.low, gain.high))
        change = f"{mean} {lower if gain.mean >= 0 else higher}"
        if math.isnan(self.p_value):
            return f"{change} (one instance gives no interval)"
        if gain.low < 0 < gain.high:
            return f"{change} (95% interval {high} {lower} to {low} {higher})"
        first, last = (low, high) if gain.mean >= 0 else (high, low)
        return f"{change} (95% interval {first} to {last})"

    def words(self, baseline: str, is_reward: bool = False) -> str:
        """To follow "It is". With `is_reward`, the values are rewards with their sign changed."""
        if not (self.gain.low or self.gain.high):
            return f"level with {baseline}"
        standing = "not clearly different from"
        if self.gain.low > 0 or self.gain.high < 0:
            standing = "better than" if self.gain.low > 0 else "worse than"
        better, worse = ("higher", "lower") if is_reward else ("lower", "higher")
        return f"{standing} {baseline}: {self.share(better, worse, 2)}"


def interval(values: np.ndarray, groups: np.ndarray | None = None) -> Interval:
    """The mean and its 95% Student-t interval."""
    mean, count = float(np.mean(values)), len(values)
    labels = np.arange(count) if groups is None else np.unique(groups, return_inverse=True)[1]
    residuals = np.bincount(labels, np.asarray(values, float) - mean)
    freedom = len(residuals) - 1
    variance = (1 + 1 / freedom) * float(residuals @ residuals) / count**2 if freedom else 0.0
    return _around(mean, variance if np.ptp(values) else 0.0, freedom)


def prediction_interval(values: np.ndarray) -> Interval:
    """The mean, and where one more value falls 95% of the time.

    From 39 values on, their order alone shows that. Of fewer it is Student's, widened to hold all.
    """
    mean = float(np.mean(values))
    low, high = np.quantile(values, [0.025, 0.975], method="weibull")
    if len(values) < 39:
        normal = _around(mean, _variance_of_mean(values) * (len(values) + 1), len(values) - 1)
        low, high = min(low, normal.low), max(high, normal.high)
    return Interval(mean, float(low), float(high))


def paired(
    values: np.ndarray, baseline: np.ndarray, groups: np.ndarray | None = None
) -> Difference:
    """On the same instances, with Wilcoxon's signed-rank test.

    Without `groups`, samples on which neither method ever varies are taken as one instance.
    """
    from scipy import stats

    saved = np.asarray(baseline, float) - values
    if groups is None:
        varies = np.ptp(values) or np.ptp(baseline)
        groups = np.arange(len(saved)) if varies else np.zeros(len(saved))
    distinct = saved[np.unique(groups, return_index=True)[1]]
    if not saved.any():
        p_value = 1.0
    elif len(distinct) == 1:
        p_value = math.nan
    else:
        p_value = stats.wilcoxon(distinct).pvalue
    return _difference(interval(saved, groups), baseline, p_value)


def unpaired(values: np.ndarray, baseline: np.ndarray) -> Difference:
    """On different instances, at least two each: Welch's interval, and Mann and Whitney's test."""
    from scipy import stats

    own, theirs = _variance_of_mean(values), _variance_of_mean(baseline)
    spread = own**2 / (len(values) - 1) + theirs**2 / (len(baseline) - 1)
    freedom = (own + theirs) ** 2 / spread if spread else 1
    gain = _around(float(baseline.mean() - values.mean()), own + theirs, freedom)
    varies = np.ptp(values) or np.ptp(baseline)
    p_value = stats.mannwhitneyu(values, baseline).pvalue if varies else math.nan
    return _difference(gain, baseline, p_value)


def _variance_of_mean(values: np.ndarray) -> float:
    return float(np.var(values, ddof=1)) / len(values) if len(values) > 1 else 0.0


def _around(mean: float, variance: float, freedom: float) -> Interval:
    from scipy.special import stdtrit

    half = float(stdtrit(freedom, 0.975) * np.sqrt(variance)) if variance else 0.0
    return Interval(mean, mean - half, mean + half)


def _difference(gain: Interval, baseline: np.ndarray, p_value: float) -> Difference:
    if not (gain.low or gain.high):
        return Difference(gain, gain, float(p_value))
    scale = abs(float(np.mean(baseline))) if is_scale_for(baseline, gain.mean) else math.nan
    shares = (100 * end / scale for end in (gain.mean, gain.low, gain.high))
    return Difference(gain, Interval(*shares), float(p_value))
