import numpy as np
import pytest
from scipy import stats

from pipelines.statistics import paired


def test_a_paired_interval_is_students():
    rng = np.random.default_rng(0)
    baseline = rng.normal(100, 30, 40)
    values = baseline - rng.normal(5, 2, 40)
    result = paired(values, baseline)
    expected = stats.ttest_rel(baseline, values).confidence_interval()
    assert (result.gain.low, result.gain.high) == pytest.approx(tuple(expected))
    assert result.gain_pct.mean == pytest.approx(100 - 100 * values.mean() / baseline.mean())
    assert result.p_value < 1e-6


def test_equal_methods_differ_by_nothing():
    result = paired(np.zeros(5), np.zeros(5))
    assert (result.gain_pct.high, result.p_value) == (0, 1)
