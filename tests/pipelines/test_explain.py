from pathlib import Path

import pytest
from typer.testing import CliRunner

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.cli import app
from pipelines.own.description import OwnDescription
from pipelines.own.explanation import explanation
from pipelines.own.settings import OwnSettings
from rl import learner
from sim.decisions.own.reading import read_problem

OFFERS = Path(__file__).parents[1] / "sim/decisions/problems/offers.py"


def explained(policy):
    settings = OwnSettings(file=OFFERS, policies=[policy], learners={}, test_instances=100)
    return explanation(OwnDescription(settings, 0), policy, Pool())


def test_a_formula_depends_on_what_it_reads_and_departs_the_way_that_it_leans():
    summary = explained("price + 5 * fee").summary
    changed, rule = summary["picks_changed_pct"], summary["best_rule"]
    assert changed["fee"] > 60 > changed["price"] > 5
    other = "fee" if rule == "cheapest" else "price"
    assert summary["when_it_departs"][other]["lower_pct"] == 100


def test_a_rule_never_departs_from_itself_and_ignores_other_features():
    rule = explained("cheapest").summary["best_rule"]
    summary = explained(rule).summary
    assert (summary["departs_pct"], min(summary["picks_changed_pct"].values())) == (0, 0)


@pytest.mark.parametrize("formula", ["-fee", "-(fee == 1) + price"])
def test_a_formula_may_start_with_a_minus(formula):
    result = CliRunner().invoke(app, ["explain", str(OFFERS), formula, "--count", "4"])
    assert result.exit_code == 0, result.output
    assert f"It is the formula {formula}." in result.output


def test_a_misspelt_option_is_not_taken_for_a_formula():
    result = CliRunner().invoke(app, ["explain", str(OFFERS), "-fee", "--cont", "4"])
    assert result.exit_code == 2
    assert "No such option: --cont" in result.output


@pytest.mark.slow
def test_a_network_is_imitated_by_a_short_formula_that_costs_as_little(heuray, tmp_path):
    settings = learner("es", generations=45, pairs=16, instances=4, validation_instances=60)
    trained = settings.train(read_problem(OFFERS), Pool(), 0, lambda *_: None, Snapshot())
    trained.policy.save(tmp_path / "net.safetensors")
    result = heuray("explain", OFFERS, "net.safetensors", "--out", "why.html", "--json").json
    [chosen] = (each for each in result["formulas"] if each["formula"] == result["formula"])
    assert result["formula"] in ("price + fee", "fee + price")
    assert chosen["same_picks_pct"] > 70
    assert chosen["cost"] < 1.01 * result["cost"]
    assert (tmp_path / "why.html").read_text().count("<img") == 2
