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

# The smallest and largest of n values enclose a further one with a probability of (n-1) / (n+1).
# This is the first n for which that reaches 95%.
FEWEST_FOR_EMPIRICAL_QUANTILES = 39


@dataclass(frozen=True)
class Interval:
    """A mean and the ends of its 95% interval, which are formatted as `mean [low, high]`.

    The interval of a single sample has no width. A figure that is not defined is NaN.
    """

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

    @property
    def is_zero(self) -> bool:
        return self.low == 0 and self.high == 0


@dataclass(frozen=True)
class Difference:
    """How much lower a method's values are than a baseline's."""

    gain: Interval  # the baseline's values minus the method's
    gain_pct: Interval  # as a percentage of the baseline's mean; NaN if that is too near zero
    p_value: float  # of a rank test, two-sided; NaN for a single sample

    @property
    def change_pct(self) -> Interval:
        """The gain with its sign reversed, so that lower values show as a negative change."""
        return -self.gain_pct

    @property
    def has_percentage(self) -> bool:
        return not math.isnan(self.gain_pct.mean)

    def share(self, lower: str = "less", higher: str = "more", digits: int = 1) -> str:
        """The difference as a phrase, such as "65.0% more (95% interval 60.0% to 70.0%)".

        The words `lower` and `higher` give the direction, so no figure has a minus sign. Where the
        baseline is too near zero for a percentage, the figures are in the measure's own unit.
        """
        gain = self.gain_pct if self.has_percentage else self.gain

        def size(value: float) -> str:
            if self.has_percentage:
                return f"{abs(value):.{digits}f}%"
            return format(abs(value), cost_format(gain.mean, digits=4))

        change = f"{size(gain.mean)} {lower if gain.mean >= 0 else higher}"
        if math.isnan(self.p_value):
            return f"{change} (one instance gives no interval)"
        if gain.low < 0 < gain.high:
            ends = f"{size(gain.high)} {lower} to {size(gain.low)} {higher}"
        elif gain.mean >= 0:
            ends = f"{size(gain.low)} to {size(gain.high)}"
        else:
            ends = f"{size(gain.high)} to {size(gain.low)}"
        return f"{change} (95% interval {ends})"

    def words(self, baseline: str, is_reward: bool = False) -> str:
        """A verdict that completes "It is ...", such as "better than mch: 5.00% lower (...)".

        Pass `is_reward` if the values are negated rewards, so that better is called higher.
        """
        if self.gain.is_zero:
            return f"level with {baseline}"
        if self.gain.low > 0:
            standing = "better than"
        elif self.gain.high < 0:
            standing = "worse than"
        else:
            standing = "not clearly different from"
        better, worse = ("higher", "lower") if is_reward else ("lower", "higher")
        return f"{standing} {baseline}: {self.share(better, worse, digits=2)}"


def interval(values: np.ndarray, groups: np.ndarray | None = None) -> Interval:
    """The mean and its 95% Student-t confidence interval.

    The variance is the cluster-robust estimate, which sums the residuals within each group before
    it squares them. When each value is a group of its own, that is the usual s² / n.
    """
    mean = float(np.mean(values))
    count = len(values)
    group_of = np.arange(count) if groups is None else np.unique(groups, return_inverse=True)[1]
    residuals = np.bincount(group_of, weights=np.asarray(values, float) - mean)
    degrees_of_freedom = len(residuals) - 1
    if degrees_of_freedom == 0 or not _varies(values):
        return Interval(mean, mean, mean)
    variance = (1 + 1 / degrees_of_freedom) * float(residuals @ residuals) / count**2
    return _t_interval(mean, variance, degrees_of_freedom)


def prediction_interval(values: np.ndarray) -> Interval:
    """The mean, and the range in which one more value would fall 95% of the time.

    With enough values, the range is their empirical quantiles, which assume no distribution. With
    fewer, it is Student's prediction interval for normal values, widened to hold all of them.
    """
    mean = float(np.mean(values))
    count = len(values)
    low, high = np.quantile(values, [0.025, 0.975], method="weibull")
    if count < FEWEST_FOR_EMPIRICAL_QUANTILES:
        normal = _t_interval(mean, _variance_of_mean(values) * (count + 1), count - 1)
        low = min(low, normal.low)
        high = max(high, normal.high)
    return Interval(mean, float(low), float(high))


def paired(
    values: np.ndarray, baseline: np.ndarray, groups: np.ndarray | None = None
) -> Difference:
    """Compare values from the same instances, with Wilcoxon's signed-rank test.

    Without `groups`, if neither method's values ever vary, all samples count as one instance.
    """
    from scipy import stats

    gains = np.asarray(baseline, float) - values
    if groups is None:
        are_distinct = _varies(values) or _varies(baseline)
        groups = np.arange(len(gains)) if are_distinct else np.zeros(len(gains))
    _, first_of_each_group = np.unique(groups, return_index=True)
    if not gains.any():
        p_value = 1.0
    elif len(first_of_each_group) == 1:
        p_value = math.nan
    else:
        p_value = stats.wilcoxon(gains[first_of_each_group]).pvalue
    return _difference(interval(gains, groups), baseline, p_value)


def unpaired(values: np.ndarray, baseline: np.ndarray) -> Difference:
    """Compare values from different instances, with Welch's interval and the Mann-Whitney U test.

    Each method needs at least two values.
    """
    from scipy import stats

    variance = _variance_of_mean(values)
    baseline_variance = _variance_of_mean(baseline)
    total = variance + baseline_variance
    # The Welch-Satterthwaite equation.
    denominator = variance**2 / (len(values) - 1) + baseline_variance**2 / (len(baseline) - 1)
    degrees_of_freedom = total**2 / denominator if denominator else 1
    gain = _t_interval(float(baseline.mean() - values.mean()), total, degrees_of_freedom)
    if _varies(values) or _varies(baseline):
        p_value = stats.mannwhitneyu(values, baseline).pvalue
    else:
        p_value = math.nan
    return _difference(gain, baseline, p_value)


def _varies(values: np.ndarray) -> bool:
    return bool(np.ptp(values) != 0)


def _variance_of_mean(values: np.ndarray) -> float:
    return float(np.var(values, ddof=1)) / len(values) if len(values) > 1 else 0.0


def _t_interval(mean: float, variance: float, degrees_of_freedom: float) -> Interval:
    from scipy.special import stdtrit  # the quantile function of Student's t

    half_width = float(stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variance)) if variance else 0.0
    return Interval(mean, mean - half_width, mean + half_width)


def _difference(gain: Interval, baseline: np.ndarray, p_value: float) -> Difference:
    if gain.is_zero:  # which is 0% of any baseline
        return Difference(gain, gain, float(p_value))
    scale = abs(float(np.mean(baseline))) if is_scale_for(baseline, gain.mean) else math.nan
    gain_pct = Interval(100 * gain.mean / scale, 100 * gain.low / scale, 100 * gain.high / scale)
    return Difference(gain, gain_pct, float(p_value))
