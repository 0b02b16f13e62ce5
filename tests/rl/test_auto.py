"""`auto`, and `es` from a strong rule, on lost-sales inventory, whose optimum is known."""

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
from rl.auto.training import _Entrant
from sim.decisions.own.reading import read_problem
from sim.decisions.own.setup import LongRun, Setup

STORE = Path(__file__).parents[2] / "examples/suite/lost_sales.py"
OFFERS = Path(__file__).parents[1] / "sim/decisions/problems/offers.py"
OPTIMUM = 6.53  # Zipkin's, for a lead time of 3 and a penalty of 9


@pytest.mark.slow
def test_es_leaves_a_strong_rule_behind():
    problem = read_problem(STORE, Setup(long_run=LongRun(1000, 50)))
    selection = learner("es", generations=45).train(problem, Pool(), 0, lambda *_: None, Snapshot())
    test = problem.draw("test", 200)
    assert (
        min(problem.rule(name).run(test)["cost"].mean() for name in problem.rules) > 1.03 * OPTIMUM
    )
    assert selection.policy.run(test)["cost"].mean() == pytest.approx(OPTIMUM, rel=0.015)


def test_a_learner_that_still_gains_promises_more_only_while_time_is_left():
    settled, gaining = _Entrant(learner("gp")), _Entrant(learner("es"))
    settled.curve, gaining.curve = [[1, -3], [2, -3], [4, -3]], [[1, 5], [2, 0], [4, -2]]
    assert gaining.promise(left_s=30) < settled.promise(left_s=30)
    assert gaining.promise(left_s=1) > settled.promise(left_s=1)


class Memory(dict):
    read, write = dict.get, dict.__setitem__


@pytest.mark.slow
def test_it_goes_on_from_a_snapshot_with_both_learners():
    problem, store = read_problem(OFFERS), Memory(other=b"")

    def interrupt(_, selection):
        if "es" in Snapshot(store).load()["entrants"]:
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
