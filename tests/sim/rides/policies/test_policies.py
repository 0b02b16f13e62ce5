from dataclasses import replace

import numpy as np
import pytest

from cluster import Pool
from data import InputError
from data.snapshots import Snapshot
from rl.gp.training import Gp
from sim.rides.checker import faults
from sim.rides.files import load
from sim.rides.model import Rules
from sim.rides.outcome import Outcome
from sim.rides.policies import Nearest, Rebalance, tune
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.policies.tuning import mean_profit
from sim.rides.training.formulas import FormulaProblem

from ..small_days import small_day


@pytest.fixture(scope="module")
def problem():
    return load(vehicles=60, requests=4000, batch_s=120)


def test_rebalancing_pays_with_a_forecast_and_without(problem):
    day = problem.day("test", 0)
    unaided, nearest = replace(day, expected=None), mean_profit(Nearest(), [day])
    assert mean_profit(Rebalance(), [day]) > mean_profit(Rebalance(), [unaided]) > 1.1 * nearest


def test_tuning_mends_a_poor_setting_for_other_days(problem):
    poor = Rebalance(drive_price=8)
    tuned, days = tune(poor, [problem.day("train", 0)], trials=10), [problem.day("test", 0)]
    assert tuned.drive_price < poor.drive_price
    assert mean_profit(tuned, days) > 1.05 * mean_profit(poor, days)


def test_tuning_finds_that_a_busy_fleet_should_defer():
    busy = load(vehicles=200, requests=30_000)  # in a smaller one, the gain is lost in the noise
    tuned = tune(Rebalance(steer_s=240), [busy.day("train", 0)], trials=1)
    days = [busy.day("test", 0)]
    assert tuned.defers
    assert mean_profit(tuned, days) > mean_profit(tuned.override(defers=False), days)


def test_matching_only_vehicles_that_are_soon_free_shortens_waits():
    day = replace(small_day("roads", 1, False, requests=900, vehicles=12), rules=Rules())
    late, soon = (Outcome.of(day, Rebalance(soon_s=s).play(day)) for s in (300, 30))
    assert soon.mean_wait_s < 0.9 * late.mean_wait_s


def test_a_formula_of_the_pickup_time_plays_as_rebalance_does(problem):
    day = problem.day("test", 0)
    log = FormulaPolicy(formula="busy_s + empty_s - 100000").play(day)
    assert Outcome.of(day, log).profit == pytest.approx(mean_profit(Rebalance(), [day]), rel=0.02)


@pytest.mark.parametrize("formula", ["0 - fare ** 999", "(0 - fare) ** 0.5", "0 - charge"])
def test_any_formula_keeps_the_rules(formula):
    day = small_day("hourly roads", 2, electric=True, requests=200, vehicles=8)
    assert faults(day, FormulaPolicy(formula=formula).play(day)) == []


def test_a_formula_of_another_problem_is_refused(tmp_path):
    (path := tmp_path / "f.json").write_text(
        '{"format": "heuray dispatch formula", "version": 1, "formula": "truck_wait_s"}'
    )
    with pytest.raises(InputError, match="truck_wait_s"):
        FormulaPolicy.load(path)


@pytest.mark.slow
def test_gp_mends_a_rule_that_refuses_riders_and_its_file_plays_the_same(tmp_path):
    problem = load(vehicles=40, requests=2000, batch_s=600, patience_s=1200)
    task = FormulaProblem(problem, Rebalance(cover_s=500))
    task.rules = {"choosy": "0.1 * (busy_s + empty_s) - fare"}
    settings = Gp(population=20, generations=5, instances=1, validation_instances=2)
    selection = settings.train(task, Pool(), 0, lambda *_: None, Snapshot())
    days = task.draw("test", 2)
    profits = days.run(selection.policy)["profit"]
    assert np.all(profits > 1.03 * days.run(task.rule("choosy"))["profit"])
    selection.policy.save(tmp_path / "f.json")
    assert days.run(FormulaPolicy.load(tmp_path / "f.json"))["profit"].tolist() == profits.tolist()
