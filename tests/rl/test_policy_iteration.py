from pathlib import Path

import numpy as np
import pytest

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.terminal.learners import learner as terminal_learner
from rl import learner
from rl.iteration.fitting import LabelFitter
from sim.decisions import Formula
from sim.decisions.own.reading import read_problem
from sim.terminal import Network, dataset
from sim.terminal.policies.learned import SHIPPED_NETWORK

OFFERS = Path(__file__).parents[1] / "sim/decisions/problems/compiled_offers.py"
QUICK = {"decisions_per_round": 3000, "updates_per_round": 100, "batch_size": 128}


class Store(dict):
    read, write = dict.get, dict.__setitem__


def train(settings, problem, progress=lambda *_: None, snapshot=None):
    return settings.train(problem, Pool(), 0, progress, snapshot or Snapshot())


def test_it_learns_a_problem_that_has_no_model_of_its_future():
    problem = read_problem(OFFERS)
    learnt = train(learner("policy-iteration", rounds=3, **QUICK), problem).policy
    policies = learnt, Formula.parse("price + fee"), *map(problem.rule, problem.rules)
    ours, best, *rules = (each.run(problem.draw("test", 300))["cost"].mean() for each in policies)
    assert min(rules) - ours > 0.7 * (min(rules) - best)


@pytest.mark.slow
def test_it_learns_to_dispatch_from_rollouts_alone():
    unaided = {"from_shipped": False, "from_rules": False, "network": {"hints": ()}}
    settings = terminal_learner(
        "policy-iteration",
        rounds=4,
        validate_every=1,
        learning_rate=(5e-3, 2e-3),
        **QUICK,
        **unaided,
    )
    assert train(settings, dataset("small")).best["idle_saved_pct"] > 15


def test_a_resumed_training_ends_as_an_unbroken_one():
    settings = learner("policy-iteration", rounds=2, validate_every=1, **QUICK)
    problem, store = read_problem(OFFERS), Store()

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(settings, problem, stop, Snapshot(store, "training"))
    resumed = train(settings, problem, snapshot=Snapshot(store, "training"))
    whole = train(settings, problem)
    assert resumed.history[-1]["cost_saved_pct"] == whole.history[-1]["cost_saved_pct"]


@pytest.mark.slow
def test_updates_stay_on_the_device_and_read_nothing_back():
    """Torch's meta device holds no numbers, so it refuses a read, or a tensor from elsewhere."""
    network = Network.load(SHIPPED_NETWORK)
    labels = dataset("small").draw("train", 1).labelled(network, seed=0)
    fitter = LabelFitter(network, 1000, "meta", huber_delta=1)
    fitter.add(labels)
    fitter.fit(2, 16, 1e-3, np.random.default_rng(0))
    assert fitter.size == len(labels.rises) > 10
    with pytest.raises(NotImplementedError, match="meta"):
        fitter.network()
