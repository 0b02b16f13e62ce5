"""The learners on a problem that is not the terminal. Its best policy is `price + fee`."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cluster import Pool
from data import InputError
from data.snapshots import Snapshot
from rl import METHODS, learner, load_policy
from rl.survey import Survey
from sim.decisions import Agent, Formula
from sim.decisions.own.reading import read_problem

PROBLEMS = Path(__file__).parents[1] / "sim/decisions/problems"
DQN = {"rounds": 12, "decisions_per_round": 2000, "updates_per_round": 20, "validate_every": 4}
QUICK = {
    "gp": {"population": 30, "generations": 4, "instances": 20},
    "es": {"generations": 30, "pairs": 16, "instances": 4},
    "drl": DQN,
    "drl-hh": DQN,
}


@pytest.fixture(scope="module")
def problem():
    return read_problem(PROBLEMS / "compiled_offers.py")


def trained(problem, method, pool=None, **values):
    settings = learner(method, **QUICK[method] | values)
    settings.check(problem)
    return settings.train(problem, pool or Pool(), 0, lambda *_: None, Snapshot())


def cost(problem, policy):
    return policy.run(problem.draw("test", 300))["cost"].mean()


def share_of_possible_saving(problem, policy):
    rule = min(cost(problem, problem.rule(name)) for name in problem.rules)
    return (rule - cost(problem, policy)) / (rule - cost(problem, Formula.parse("price + fee")))


@pytest.fixture(scope="module")
def files(problem, tmp_path_factory):
    """By method: the trained policy and its file."""
    folder, made = tmp_path_factory.mktemp("policies"), {}
    for method in ("gp", "es"):
        policy = trained(problem, method).policy
        policy.save(path := folder / f"{method}{policy.SUFFIX}")
        made[method] = policy, path
    return made


@pytest.mark.parametrize("method", ["gp", "es"])
def test_evolution_gets_most_of_what_the_rules_leave(problem, files, method):
    assert share_of_possible_saving(problem, files[method][0]) > 0.7


def test_gp_can_be_told_to_differ_from_a_formula(problem):
    survey, best = Survey.of(problem, 0), Formula.parse("price + fee")
    other = trained(problem, "gp", unlike=[str(best)], unlike_share=0.2).policy
    assert survey.disagreement([other.tokens], best.tokens)[0] > 0.15
    assert share_of_possible_saving(problem, other) > 0


@pytest.mark.slow
@pytest.mark.parametrize(("method", "least"), [("drl", 0.7), ("drl-hh", 0.5)])
def test_the_dqn_learns_a_gymnasium_environment_on_ray(pool, method, least):
    problem = read_problem(PROBLEMS / "offers.py")
    assert share_of_possible_saving(problem, trained(problem, method, pool).policy) > least


@pytest.mark.parametrize("method", ["gp", "es"])
def test_a_loaded_policy_picks_as_it_did_in_training(problem, files, method):
    policy, path = files[method]
    assert cost(problem, Agent(load_policy(path))) == pytest.approx(cost(problem, policy))


@pytest.mark.slow
def test_a_loaded_policy_needs_neither_ray_nor_torch_and_takes_any_number_of_rows(files):
    code = (
        "import sys, rl\n"
        "for act in map(rl.load_policy, sys.argv[1:]):\n"
        "    print(act([[0, 0], [0.9, 0.9], [0.1, 0.1]], [0, 1, 1]), end=' ')\n"
        "    print(act([[0.9, 0.9]] * 20 + [[0.1, 0.1]], [1] * 21), end=' ')\n"
        "print(*{'ray', 'torch'} & set(sys.modules))"
    )
    paths = [path for _, path in files.values()]
    printed = subprocess.check_output([sys.executable, "-c", code, *paths], text=True)
    assert printed.split() == ["2", "20", "2", "20"]


@pytest.mark.parametrize(
    ("observation", "mask", "cause"),
    [
        (np.ones((3, 5)), [1, 1, 1], r"each of the 2 features; this one has the shape \(3, 5\)"),
        (np.ones((3, 2)), [1, 1], r"must have the shape \(3,\)"),
        (np.ones((3, 2)), [0, 0, 0], "allows no row"),
        (np.ones((0, 2)), [], "allows no row"),
        (np.ones((3, 2)), [0, 1, 2], "must hold only"),
    ],
)
@pytest.mark.parametrize("method", ["gp", "es"])
def test_a_loaded_policy_refuses_what_it_cannot_read(files, method, observation, mask, cause):
    with pytest.raises(InputError, match=cause):
        load_policy(files[method][1])(observation, mask)


@pytest.mark.parametrize(
    ("method", "little"), [("gp", {"population": 2}), ("es", {"pairs": 1, "noise": 5})]
)
def test_training_from_an_earlier_policy_keeps_what_that_had(problem, files, method, little):
    policy, path = files[method]
    anew, resumed = (
        trained(problem, method, generations=1, start_from=start, **little).policy
        for start in (None, path)
    )
    assert cost(problem, resumed) <= 1.01 * cost(problem, policy) < cost(problem, anew)


@pytest.mark.parametrize(
    ("method", "earlier", "cause"),
    [
        ("gp", "es", "starts only from a formula"),
        ("es", "gp", "starts only from a network"),
        ("drl-hh", "es", "other kinds of action"),
    ],
)
def test_an_earlier_policy_of_another_kind_is_refused(problem, files, method, earlier, cause):
    with pytest.raises(InputError, match=cause):
        learner(method, start_from=files[earlier][1]).check(problem)


@pytest.mark.parametrize("method", ["gp", "es"])
def test_an_earlier_policy_of_another_problem_is_refused(files, method):
    with pytest.raises(InputError, match="does not fit this problem"):
        learner(method, start_from=files[method][1]).check(read_problem(PROBLEMS / "prizes.py"))


@pytest.mark.parametrize("method", METHODS)
def test_every_learner_reads_the_earlier_policy_before_it_trains(problem, method):
    settings = learner(method, start_from="no_such_file.json")
    with pytest.raises(InputError, match="no_such_file"):
        settings.check(problem)


@pytest.fixture
def example_learner(tmp_path):
    """The file of the learner that the page on architecture shows."""
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    [code] = [each for each in re.findall(r"```py\n(.*?)```", page, re.S) if "def train" in each]
    path = tmp_path / "random_search.py"
    path.write_text(f"{code}\nMethod = RandomSearch\n")
    return str(path)


def test_the_example_learner_begins_with_the_best_rule_and_beats_it(problem, example_learner):
    settings = learner(example_learner, rounds=3)
    selection = settings.train(problem, Pool(), 0, lambda *_: None, Snapshot())
    assert selection.began_as in problem.rules
    assert share_of_possible_saving(problem, selection.policy) > 0.7


def test_a_learner_that_would_ignore_an_earlier_policy_refuses_it(example_learner):
    with pytest.raises(InputError, match="cannot begin with an earlier policy"):
        learner(example_learner, start_from="earlier.json")
    with pytest.raises(InputError, match="leave out `start_from`"):
        learner(example_learner).override(start_from="earlier.json")  # as a command's option does


@pytest.mark.parametrize("method", ["gp", "es", pytest.param("drl", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("steps", "seconds", "last_step"), [(1, 3, 3), (1000, 2, 2)])
def test_seconds_take_the_place_of_steps(
    problem, method, steps, seconds, last_step, monkeypatch, request
):
    """On a clock that gains a second with each candidate."""
    monkeypatch.setattr("rl.Selection.seconds", property(lambda self: len(self.history)))
    monkeypatch.setattr("rl.first_network.TRAINED_PER_VALIDATED", 0)
    work = {"rounds" if method == "drl" else "generations": steps}
    work |= {} if method == "gp" else {"validate_every": 1}
    pool = request.getfixturevalue("pool") if method == "drl" else None
    selection = trained(problem, method, pool, seconds=seconds, **work)
    assert selection.history[-1]["step"] == last_step


def test_under_a_budget_of_time_training_plays_more_episodes_than_validation(problem, monkeypatch):
    monkeypatch.setattr("rl.Selection.seconds", property(lambda self: len(self.history)))
    history = trained(problem, "es", seconds=3, validate_every=1, validation_instances=500).history
    assert history[1]["episodes"] - history[0]["episodes"] >= 500
