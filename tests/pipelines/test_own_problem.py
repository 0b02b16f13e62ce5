import re
import subprocess
import sys
from pathlib import Path

import pytest

from cluster import Pool
from data import InputError
from data.snapshots import Snapshot
from pipelines.config import RunConfig
from pipelines.own.description import OwnDescription
from pipelines.own.settings import OwnSettings
from pipelines.report import Table
from pipelines.run_folder import RunFolder
from pipelines.study import pace
from pipelines.study.decisions.report import DecisionReport
from pipelines.study.findings import Findings
from pipelines.study.procedure import run_study
from pipelines.study.workspace import Workspace
from rl import learner, load_policy
from sim.decisions.own.reading import read_problem
from sim.decisions.own.stepped import SteppedInstances
from sim.decisions.problem import Pace

BINS = Path(__file__).parents[2] / "examples" / "bin_packing.py"
OFFERS = Path(__file__).parents[1] / "sim" / "decisions" / "problems" / "offers.py"
RULES = {"first-fit", "best-fit", "worst-fit"}


def evaluated(*policies, file=BINS):
    settings = OwnSettings(file=file, policies=policies, learners={}, test_instances=40)
    return run_study(OwnDescription(settings, 0), Workspace())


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


def test_the_default_is_auto_unless_a_config_lists_other_learners():
    assert OwnSettings(file=BINS).learners == {"auto": learner("auto")}
    assert OwnSettings(file=BINS).default_method == "auto"
    assert OwnSettings(file=BINS, learners={"gp": {"population": 9}}).default_method == "gp"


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


def test_tables_call_a_file_by_the_shortest_path_that_tells_it_apart(tmp_path):
    shown = ["alone.py", "old/agent.py", "new/agent.py"]
    files = [tmp_path / name for name in shown]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("def act(observation, mask):\n    return mask.argmax()\n")
    section = evaluated(*map(str, files), "left / 2")
    [chart, policies, *rest] = section.drawn().blocks
    assert {row[0] for row in policies.rows} == {*RULES, *shown, "left / 2"}
    assert "alone.py" in [label.get_text() for label in chart.figure.axes[0].get_yticklabels()]
    assert f"alone.py stands for {files[0]}" in rest
    assert not [each for each in rest if isinstance(each, Table) and str(tmp_path) in str(each)]
    assert {row["method"] for row in section.summary["results"]} >= set(map(str, files))


@pytest.mark.parametrize(
    ("policy", "cause"), [("best_fit", "did you mean 'best-fit'"), ("lost.json", "lost.json")]
)
def test_an_unknown_policy_is_named(policy, cause):
    with pytest.raises(InputError, match=cause):
        evaluated(policy)


def paced(episode_s, decisions=100):
    problem = read_problem(BINS)
    problem.pace = Pace(episode_s, decisions)
    return problem


def test_only_default_work_on_a_slow_problem_gets_a_budget():
    assert pace.learner_changes(learner("gp"), paced(4e-3), 2) == {}
    assert pace.learner_changes(learner("gp", generations=3), paced(0.1), 2) == {}
    assert pace.learner_changes(learner("gp"), paced(0.1), 2)["seconds"] == 120
    assert "population" not in pace.learner_changes(learner("gp", population=9), paced(1), 2)


@pytest.mark.usefixtures("pool")  # RLlib needs Ray
@pytest.mark.parametrize("method", ["gp", "es", "policy-iteration", "drl"])
def test_a_budget_of_time_bounds_the_episodes_of_every_step(method, monkeypatch):
    """Ten seconds hold 200 episodes of this pace, and under half precede the first report."""
    problem, started, start = paced(0.05), [], SteppedInstances.start
    monkeypatch.setattr(
        SteppedInstances, "start", lambda *given: started.append(1) or start(*given)
    )
    settings = learner(method, seconds=10)
    settings = settings.override(**pace.learner_changes(settings, problem, 1))
    with pytest.raises(StopIteration):
        settings.train(problem, Pool(), 0, lambda *_: next(iter(())), Snapshot())
    assert len(started) < 100


def test_a_choice_that_plays_as_the_best_rule_is_not_said_to_have_led():
    def answer(choice):
        findings = Findings(None, [], {}, test, {}, test, choice)
        return DecisionReport(read_problem(BINS), findings, ["-age"]).section().answer

    test = evaluated("-age").results
    assert "validation" not in answer("-age")
    assert "worst-fit led on" in answer("worst-fit")


def edited(tmp_path, old, new):
    (tmp_path / "mine.py").write_text(OFFERS.read_text().replace(old, new))
    return tmp_path / "mine.py"


@pytest.mark.parametrize(
    ("instances", "said"), [(1, "Every seed gives mine the same"), (3, "only 3 different")]
)
def test_seeds_that_give_one_instance_count_once(instances, said, tmp_path):
    file = edited(tmp_path, "reset(seed=seed)", f"reset(seed=seed // 4 % {instances})")
    section = evaluated("price + fee", file=file)
    best = section.summary["results"][0]
    assert said in section.answer
    assert section.summary["distinct_instances"] == instances
    assert (best["p_value"] is None) if instances == 1 else (best["p_value"] >= 0.25)
    assert (best["saved_pct"]["low"] is None) == (instances == 1)


def test_state_that_leaks_only_after_many_episodes_is_refused(tmp_path):
    leak = (
        "self.n = getattr(self, 'n', 0) + 1\n        return self.offers[0] * (-1) ** (self.n > 90),"
    )
    with pytest.raises(InputError, match=r"mine.py, line 15: .* leaves something behind"):
        evaluated(file=edited(tmp_path, "return self.offers[0],", leak))


def test_a_reward_is_reported_as_one(tmp_path):
    answer = evaluated("price + fee", file=edited(tmp_path, "-cost,", "0.75 - cost,")).answer
    assert re.search(r"mean reward of 0.* fee earns 1.* better than .* higher \(95%", answer)


def run_of(file, folder, **settings):
    table = OwnSettings(file=file, test_instances=20, **settings)
    return run_study(OwnDescription(table, 0), Workspace(Pool(), RunFolder(folder, 0)))


@pytest.mark.slow
def test_a_learner_that_finds_nothing_says_so_and_saves_the_rule_as_a_rule(tmp_path):
    file = edited(tmp_path, '"lowest-fee": "fee"', '"optimal": "price + fee"')
    section = run_of(file, tmp_path / "run", learners={"es": {"generations": 2, "instances": 1}})
    [trained] = section.summary["trained"]
    assert "es found nothing surely better than optimal" in section.answer
    assert "level" not in section.answer
    assert (trained["improved"], Path(trained["policy"]).suffix) == (False, ".json")


def test_the_recommendation_is_a_name_that_evaluate_accepts(tmp_path):
    section = run_of(OFFERS, tmp_path, learners={"gp": {"generations": 3, "instances": 4}})
    advised = section.summary["recommended"]
    assert section.answer.startswith(f"Use {advised}, which gp trained.")
    assert evaluated(advised, file=OFFERS).summary["recommended"] == advised


@pytest.mark.parametrize("changed", ["rates.py", "rate.txt"])
def test_a_run_is_not_resumed_once_a_helper_or_a_data_file_has_changed(changed, tmp_path):
    read = "import rates, pathlib; pathlib.Path(__file__).with_name('rate.txt').read_text()\nROUNDS"
    file = edited(tmp_path, "\nROUNDS", f"\n{read}")
    for name in ("rates.py", "rate.txt"):
        (tmp_path / name).write_text("1")
    config = RunConfig.of("own", OwnSettings(file=file), 0)
    OwnDescription(config.table("own"), 0)
    for resume in (False, True):
        with RunFolder.open(tmp_path / "run", config, resume):
            pass
    (tmp_path / changed).write_text("22")
    with pytest.raises(InputError, match=f"{changed}, which .*mine.py reads, has changed"):
        RunFolder.open(tmp_path / "run", config, resume=True).__enter__()


def test_training_imports_no_other_problem(tmp_path):
    code = (
        "import sys; from pipelines.cli import app\n"
        "try: app(['train', 'lost.py'])\n"
        "except ValueError: print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert "pipelines.own.description" in modules
    others = r"(sim\.|pipelines\.)?(terminal|rides|exams|tours|tsp|matching)\b"
    assert not [name for name in modules if re.match(others, name)]
