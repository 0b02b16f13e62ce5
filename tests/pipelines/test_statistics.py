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


def test_repeats_of_an_instance_add_no_evidence():
    values, baseline = np.array([9.0, 18, 31, 36]), np.array([10.0, 20, 30, 40])
    once, groups = paired(values, baseline), np.repeat(np.arange(4), 25)
    repeated = paired(values[groups], baseline[groups], groups)
    assert (repeated.gain.low, repeated.p_value) == pytest.approx((once.gain.low, once.p_value))


def test_methods_that_never_vary_met_one_instance():
    result = paired(np.full(40, 5.0), np.full(40, 10.0))
    assert np.isnan(result.p_value)
    assert result.share() == "50.0% less (one instance gives no interval)"


@pytest.mark.parametrize("baseline", [[0, 0, 0], [1e-9, 0, 1e-9], [-50, 1, 52], [1, 2, 3]])
def test_a_change_from_a_baseline_near_zero_is_in_the_costs_own_unit(baseline):
    result = paired(np.add(baseline, [1350, 1351, 1352]), np.array(baseline))
    assert result.share().startswith("1,351 more (95% interval 1,349 to 1,353")
    assert f"{result.change_pct:.1f}" == "n/a"
