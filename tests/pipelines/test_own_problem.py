from pathlib import Path

import pytest

from cluster import Pool
from data import InputError
from pipelines.own import pace, stage
from pipelines.own.section import own_section
from pipelines.own.settings import OwnSettings
from rl import learner, load_policy

BINS = Path(__file__).parents[2] / "examples" / "bin_packing.py"
RULES = {"first-fit", "best-fit", "worst-fit"}


def evaluated(*policies):
    settings = OwnSettings(file=BINS, policies=policies, learners={}, test_instances=40)
    return stage.evaluate(stage.prepare(settings, 0), Pool(), 0)


@pytest.mark.slow
def test_train_gives_a_policy_that_evaluate_scores_the_same(heuray, tmp_path):
    (tmp_path / "quick.toml").write_text("[own.learners.gp]\npopulation = 20\ngenerations = 2\n")
    options = "--config", "quick.toml", "--count", 20, "--out", "run", "--json"
    trained = heuray("train", BINS, *options).json
    costs = {row["method"]: row["cost"] for row in trained["results"]}
    assert costs.keys() == {"gp", *RULES}
    assert load_policy(trained["policy"])([[1] * 6] * 2, [0, 1]) == 1
    again = heuray("evaluate", BINS, "--policy", trained["policy"], "--count", 20, "--json").json
    assert {row["method"]: row["cost"] for row in again["results"]}[trained["policy"]] == costs[
        "gp"
    ]


def test_the_stage_evolves_a_formula_by_default():
    assert OwnSettings(file=BINS).learners == {"gp": learner("gp")}


def test_a_malformed_file_is_refused_before_ray_starts(heuray, tmp_path):
    (tmp_path / "bad.py").write_text(BINS.read_text().replace('"-age"', '"-agee"'))
    refusal = heuray("train", "bad.py", "--out", "run", expect=2).stderr
    assert "rule 'first-fit'" in refusal
    assert "Starting Ray" not in refusal
    assert not (tmp_path / "run").exists()


def test_a_rule_a_formula_and_an_agent_meet_the_same_instances(tmp_path):
    agent = tmp_path / "agent.py"
    agent.write_text("def act(observation, mask):\n    return mask.argmax()\n")
    section = evaluated("best-fit", formula := "20 * is_new - 2 * left", str(agent))
    cost = {row["method"]: row["cost"] for row in section.summary["results"]}
    assert cost[formula] == cost["worst-fit"] > cost["first-fit"] == cost[str(agent)]
    assert section.summary["best_rule"] == "first-fit"
    assert section.answer.startswith("Use first-fit.")
    assert "is level with first-fit" in section.answer


@pytest.mark.parametrize(
    ("policy", "cause"), [("best_fit", "did you mean 'best-fit'"), ("lost.json", "lost.json")]
)
def test_an_unknown_policy_is_named(policy, cause):
    with pytest.raises(InputError, match=cause):
        evaluated(policy)


@pytest.mark.parametrize(
    ("decision_s", "given", "changes"),
    [
        (4e-5, {}, {}),
        (1e-3, {}, {"seconds": 120, "validation_instances": 50}),
        (1e-3, {"seconds": 600}, {}),
        (1e-3, {"generations": 3}, {}),
    ],
)
def test_only_default_work_on_a_slow_problem_gets_a_budget(decision_s, given, changes, monkeypatch):
    monkeypatch.setattr(pace, "_pace_s", lambda problem: (decision_s, 100 * decision_s))
    assert pace.fitted_to_pace(learner("gp", **given), OwnSettings(file=BINS).problem()) == changes


def test_a_choice_that_plays_as_the_best_rule_is_not_said_to_have_led():
    problem, test = OwnSettings(file=BINS).problem(), evaluated("-age").results
    assert "validation" not in own_section(problem, test, ["-age"], "-age").answer
    assert "worst-fit led on validation" in own_section(problem, test, [], "worst-fit").answer
