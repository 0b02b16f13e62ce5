"""Means with 95% intervals, and tests of one method against another."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


@dataclass(frozen=True)
class Difference:
    """How much lower a method's values are than a baseline's."""

    gain: Interval
    gain_pct: Interval  # of the baseline's mean
    p_value: float  # of a rank test, two-sided

    @property
    def change_pct(self) -> Interval:
        """Negative where the method's values are lower."""
        return Interval(-self.gain_pct.mean, -self.gain_pct.high, -self.gain_pct.low)

    def share(self, lower: str = "less", higher: str = "more", digits: int = 1) -> str:
        """Such as "65.0% more (95% interval 60.0% to 70.0%)", and never with a minus sign."""
        gain = self.gain_pct
        mean, low, high = (f"{abs(end):.{digits}f}%" for end in (gain.mean, gain.low, gain.high))
        ends = f"{low} to {high}" if gain.mean >= 0 else f"{high} to {low}"
        if gain.low < 0 < gain.high:
            ends = f"{high} {lower} to {low} {higher}"
        return f"{mean} {lower if gain.mean >= 0 else higher} (95% interval {ends})"

    def words(self, baseline: str) -> str:
        """To follow "It is"."""
        if not (self.gain.low or self.gain.high):
            return f"level with {baseline}"
        standing = "not clearly different from"
        if self.gain.low > 0 or self.gain.high < 0:
            standing = "better than" if self.gain.low > 0 else "worse than"
        return f"{standing} {baseline}: {self.share('lower', 'higher', 2)}"


def interval(values: np.ndarray) -> Interval:
    """The mean and its 95% Student-t interval. A single value has no width."""
    return _around(float(np.mean(values)), _variance_of_mean(values), len(values) - 1)


def prediction_interval(values: np.ndarray) -> Interval:
    """The mean, and where one more value falls 95% of the time.

    From 39 values on, their order alone shows that. Of fewer it is Student's, widened to hold all.
    """
    mean, (low, high) = (
        float(np.mean(values)),
        np.quantile(values, [0.025, 0.975], method="weibull"),
    )
    if len(values) < 39:
        normal = _around(mean, _variance_of_mean(values) * (len(values) + 1), len(values) - 1)
        low, high = min(low, normal.low), max(high, normal.high)
    return Interval(mean, float(low), float(high))


def paired(values: np.ndarray, baseline: np.ndarray) -> Difference:
    """On the same instances, with Wilcoxon's signed-rank test."""
    from scipy import stats

    saved = np.asarray(baseline, float) - values
    p_value = stats.wilcoxon(saved).pvalue if saved.any() else 1.0
    return _difference(interval(saved), baseline, p_value)


def unpaired(values: np.ndarray, baseline: np.ndarray) -> Difference:
    """On different instances, at least two each: Welch's interval, and Mann and Whitney's test."""
    from scipy import stats

    own, theirs = _variance_of_mean(values), _variance_of_mean(baseline)
    spread = own**2 / (len(values) - 1) + theirs**2 / (len(baseline) - 1)
    freedom = (own + theirs) ** 2 / spread if spread else 1
    gain = _around(float(baseline.mean() - values.mean()), own + theirs, freedom)
    return _difference(gain, baseline, stats.mannwhitneyu(values, baseline).pvalue)


def _variance_of_mean(values: np.ndarray) -> float:
    return float(np.var(values, ddof=1)) / len(values) if len(values) > 1 else 0.0


def _around(mean: float, variance: float, freedom: float) -> Interval:
    from scipy.special import stdtrit

    half = float(stdtrit(freedom, 0.975) * np.sqrt(variance)) if variance else 0.0
    return Interval(mean, mean - half, mean + half)


def _difference(gain: Interval, baseline: np.ndarray, p_value: float) -> Difference:
    scale = abs(float(np.mean(baseline)))
    shares = (100 * end / scale if scale else 0.0 for end in (gain.mean, gain.low, gain.high))
    return Difference(gain, Interval(*shares), float(p_value))
