"""`auto`, and the learners beside a strong rule, on an inventory whose optimum is known."""

import math
from pathlib import Path

import pytest

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.own.description import OwnDescription
from pipelines.own.settings import OwnSettings
from pipelines.run_folder import RunFolder
from pipelines.study.procedure import run_study
from pipelines.study.workspace import Workspace
from rl import learner, load_policy
from rl.auto.entrant import Entrant
from rl.auto.training import _Race
from rl.explanation import Decisions
from sim.decisions.own.reading import read_problem
from sim.decisions.own.setup import LongRun, Setup

STORE = Path(__file__).parents[2] / "examples/suite/lost_sales.py"
OFFERS = Path(__file__).parents[1] / "sim/decisions/problems/offers.py"
OPTIMUM = 6.53  # Zipkin's, for a lead time of 3 and a penalty of 9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "work"),
    [
        ("es", {"generations": 80, "pairs": 24}),
        ("policy-iteration", {"rounds": 8, "network": {"hints": ["base-stock-23"]}}),
    ],
)
def test_a_learner_leaves_a_strong_rule_behind(method, work):
    problem = read_problem(STORE, Setup(long_run=LongRun(1000, 50)))
    selection = learner(method, **work).train(problem, Pool(), 0, lambda *_: None, Snapshot())
    test = problem.draw("test", 200)
    assert (
        min(problem.rule(name).run(test)["cost"].mean() for name in problem.rules) > 1.03 * OPTIMUM
    )
    assert selection.policy.run(test)["cost"].mean() == pytest.approx(OPTIMUM, rel=0.015)


def test_a_learner_that_still_gains_promises_more_only_while_time_is_left():
    settled, gaining = Entrant(learner("gp")), Entrant(learner("es"))
    settled.curve, gaining.curve = [[1, -3], [2, -3], [4, -3]], [[1, 5], [2, 0], [4, -2]]
    assert gaining.promise(left_s=30) < settled.promise(left_s=30)
    assert gaining.promise(left_s=1) > settled.promise(left_s=1)


@pytest.mark.parametrize(("episode_s", "has_networks"), [(1e-3, True), (0.1, False)])
def test_a_slow_simulator_gets_gp_alone(episode_s, has_networks):
    problem = read_problem(OFFERS)
    problem.pace = problem.pace._replace(episode_s=episode_s)
    sizes = learner("auto").sized_for(problem, 60, workers=2)
    assert learner("auto", **sizes).networks is has_networks


def test_more_time_and_more_workers_give_es_more_pairs():
    def pairs(seconds, workers):
        return learner("es", seconds=seconds)._pairs(pair_s=0.005, pool=Pool(workers))

    assert pairs(60, 2) == 2 * pairs(60, 1) == pairs(600, 2) / 10


def test_a_turn_of_es_has_as_many_episodes_on_many_workers_as_on_few():
    def episodes(workers):
        settings = learner("es", seconds=60)
        settings = settings.override(**settings.step_sizes(read_problem(OFFERS), 400, workers))
        return 2 * settings._pairs(math.inf, Pool(workers)) * settings.validate_every

    assert all(200 < episodes(workers) <= 400 for workers in (2, 16, 32, 1000))


def test_a_slow_simulator_is_watched_for_no_longer_than_the_budget_allows(monkeypatch):
    problem, watched = read_problem(OFFERS), []
    problem.pace = problem.pace._replace(episode_s=0.5)
    monkeypatch.setattr(Decisions, "of", lambda _, __, episodes, *___: watched.append(episodes))
    race = _Race(learner("auto", seconds=60), problem, Pool(), 0)
    race.selection.policy = problem.baseline
    race._imitations("1")
    assert 0 < watched[0] * problem.pace.episode_s <= 60 / 4


class Memory(dict):
    read, write = dict.get, dict.__setitem__


@pytest.mark.slow
def test_it_goes_on_from_a_snapshot_with_all_its_learners():
    problem, store = read_problem(OFFERS), Memory(other=b"")

    def interrupt(_, selection):
        if "seeded network" in Snapshot(store).load()["entrants"]:
            raise KeyboardInterrupt(selection.history)

    with pytest.raises(KeyboardInterrupt) as stopped:
        learner("auto", seconds=8).train(problem, Pool(), 0, interrupt, Snapshot(store))
    [before] = stopped.value.args
    selection = learner("auto", seconds=8).train(
        problem, Pool(), 0, lambda *_: None, Snapshot(store)
    )
    assert selection.history[: len(before)] == before
    assert selection.improved
    test = problem.draw("test", 50)
    assert selection.policy.run(test)["cost"].mean() < problem.baseline.run(test)["cost"].mean()


@pytest.mark.slow
def test_a_study_gets_the_best_policy_and_the_best_formula(tmp_path):
    settings = OwnSettings(file=OFFERS, learners={"auto": {"seconds": 5}}, test_instances=50)
    workspace = Workspace(Pool(), RunFolder(tmp_path, 0))
    summary = run_study(OwnDescription(settings, 0), workspace).summary
    [auto] = [row for row in summary["results"] if row["method"] == "auto"]
    assert auto["saved"]["low"] > 0
    assert load_policy(tmp_path / "policies/gp_offers_0.json")([[1, 1], [0, 0]]) == 1
