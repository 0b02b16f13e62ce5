"""The parts of the DQN that a problem gets by default, which the terminal leaves off."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from cluster import Pool
from data.snapshots import Snapshot
from rl import Selection, learner
from rl.dqn import device_trial
from rl.dqn.algorithm import running_algorithm
from rl.dqn.collector import Collector
from rl.dqn.horizon import measured_horizon
from rl.dqn.module import QNetwork
from rl.dqn.rollouts import record
from rl.survey import Survey
from sim.decisions import Formula
from sim.decisions.own.reading import read_problem
from sim.decisions.own.setup import Setup

OFFERS = """
features, rules = ("price", "risk"), {"cheapest": "price", "safest": "risk"}

def simulate(decide, rng):
    return float(sum(rows[decide(rows)].sum() for rows in rng.random((20, 30, 2))))
"""

# An order costs its price so many steps later, or at the end.
DELAYED = """
import numpy as np
from typing import NamedTuple
from sim.decisions import CompiledProblem, kernel

class Orders(NamedTuple):
    due: np.ndarray
    now: np.ndarray

    @kernel
    def observe(self, observation, mask):
        if self.now[0] < len(self.due):
            observation[:, 0], mask[:] = np.arange(2), True

    @kernel
    def step(self, row):
        self.due[min(self.now[0] + DELAY, len(self.due) - 1)] += row
        self.now[0] += 1
        return self.due[self.now[0] - 1]

class Delayed(CompiledProblem):
    features, rules, most_candidates = ("price",), {"cheapest": "price"}, 2

    def reset(self, rng):
        return Orders(rng.random(3000), np.zeros(1, np.int64))
"""

# Below a threshold the cheap offer is right, and above it the dear one, which neither rule knows.
REGIMES = """
features, rules = ("price", "load"), {"cheapest": "price", "dearest": "0 - price"}

def simulate(decide, rng):
    return float(sum(decide([[0, load], [1, load]]) != (load > 0.5) for load in rng.random(20)))
"""


def problem_of(text, folder):
    (folder / "problem.py").write_text(text)
    return read_problem(folder / "problem.py")


def first_network(settings, problem):
    return settings.first_network(problem, Survey.of(problem, 0), Selection.of(problem, 2, 0), 0)


@pytest.mark.parametrize("method", ["drl", "drl-hh"])
def test_a_shortlist_has_the_true_chances_and_stands_for_all_candidates(method, tmp_path):
    problem = problem_of(OFFERS, tmp_path)
    network, instances = first_network(learner(method), problem), problem.draw("train", 300)
    short = record(network, instances, np.arange(300), exploration=0.5, reach=0.5)
    assert short.observations.shape[1] <= 8
    np.testing.assert_allclose(short.chances.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(short.observations[:, :, -1].sum(axis=1), 30, atol=1e-4)
    shares = np.bincount(short.steps["picked"], minlength=8)[:2] / len(short.steps)
    np.testing.assert_allclose(shares, short.chances.mean(axis=0)[:2], atol=0.02)

    whole = record(network, instances, np.arange(300)).observations
    weighted = short.observations[:, :, 0] * short.observations[:, :, -1]
    assert weighted.sum(axis=1).mean() / 30 == pytest.approx(whole[:, :, 0].mean(), abs=0.04)


def test_the_values_of_the_recorded_play_average_to_the_value_of_the_state(tmp_path):
    """So a change in the scores cannot mend an error in that value."""
    problem = problem_of(OFFERS, tmp_path)
    network = first_network(learner("drl", from_rules=False), problem)
    short = record(network, problem.draw("train", 2), np.arange(2), exploration=0.5, reach=0.5)
    module, chances = QNetwork(network.spec, network.weights), torch.tensor(short.chances)
    (module(torch.tensor(short.observations), chances) * chances).sum().backward()
    by_output = module.layers["head"].weight.grad.abs().sum(1)
    assert by_output[0] < 1e-4 < by_output[-1]


@pytest.mark.parametrize(("delay", "least", "most"), [(7, 8, 30), (3000, 3000, 9003)])
def test_the_horizon_reaches_a_choices_last_effect(delay, least, most, tmp_path):
    problem, settings = problem_of(DELAYED.replace("DELAY", str(delay)), tmp_path), learner("drl")
    horizon = measured_horizon(problem, Survey.of(problem, 0), settings, Pool(), 0)
    assert least <= horizon <= most


def test_the_horizon_of_an_inventory_is_short_whatever_the_first_weights():
    file = Path(__file__).parents[2] / "examples/suite/lost_sales.py"
    problem = read_problem(file, Setup({"demand": "geometric", "penalty": 39, "lead_time": 4}))
    survey = Survey.of(problem, 0)
    for seed in range(6):
        assert 10 < measured_horizon(problem, survey, learner("drl"), Pool(), seed) < 100


def test_the_cost_unit_follows_the_rewards(pool, tmp_path):
    problem, settings = problem_of(OFFERS, tmp_path), learner("drl", decisions_per_round=400)
    network = first_network(settings, problem)
    collector = Collector(problem, Survey.of(problem, 0), network, settings, Pool(), 0)
    with running_algorithm(settings.override(updates_per_round=1), collector, 0) as algorithm:
        algorithm.train()
        first_unit = algorithm.cost_unit
        algorithm.cost_unit *= 1000
        for _ in range(40):
            algorithm.train()
        assert algorithm.cost_unit < 2 * first_unit


class HostReads(TorchFunctionMode):
    """Counts the calls that would make the host wait for a GPU."""

    NAMES = "item tolist numpy cpu nonzero unique __bool__ __float__ __int__ __index__ __array__"

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_function__(self, function, types, arguments=(), options=None):
        self.counts[function.__name__] += function.__name__ in self.NAMES.split()
        return function(*arguments, **(options or {}))


@pytest.mark.parametrize("keys", [{}, {"priority_exponent": 0.6, "n_step": 3, "reach": 1}])
def test_a_rounds_updates_read_back_only_the_last_loss(keys, pool, tmp_path):
    problem = problem_of(OFFERS, tmp_path)
    settings = learner("drl", decisions_per_round=400, updates_per_round=50, **keys)
    network = first_network(settings, problem)
    collector = Collector(problem, Survey.of(problem, 0), network, settings, Pool(), 0)
    batches = collector.start(network.weights, 0.3)()
    with running_algorithm(settings, collector, 0) as algorithm, HostReads() as reads:
        algorithm.learner_group.foreach_learner(lambda each: each.learn(batches, 0, 1e-3, 0))
    assert +reads.counts == {"item": 1}
    assert "backward" in reads.counts


@pytest.mark.parametrize(
    ("cpu_s", "gpu_s", "keys", "device"),
    [
        (0.05, 0.01, {}, "cuda"),
        (0.05, 0.045, {}, "cpu"),
        (0.002, 0.0001, {}, "cpu"),
        (0.05, 0.01, {"device": "cpu"}, "cpu"),
        (0.05, 0.01, {"learners": 2}, "auto"),
    ],
)
def test_auto_takes_a_gpu_that_wins_a_trial(cpu_s, gpu_s, keys, device, monkeypatch, tmp_path):
    settings = learner("drl", **keys)
    network = first_network(settings, problem_of(OFFERS, tmp_path))
    assert device_trial.update_s(network, 8, 3, "cpu") > 0
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(device_trial, "cuda_fault", lambda: None)
    times_s = {"cpu": cpu_s, "cuda": gpu_s}
    monkeypatch.setattr(device_trial, "update_s", lambda *arguments: times_s[arguments[-1]])
    assert device_trial.chosen_device(settings, network, 30) == device


def test_it_learns_what_no_rule_knows_and_the_same_on_any_workers(pool, tmp_path):
    problem = problem_of(OFFERS, tmp_path)
    settings = learner("drl", rounds=24, decisions_per_round=2000, validation_instances=50)
    here, there = (
        settings.train(problem, each, 0, lambda *_: None, Snapshot()) for each in (Pool(), pool)
    )
    assert here.best["cost_saved_pct"] > 30
    np.testing.assert_equal(dict(here.policy.weights), dict(there.policy.weights))


def test_the_hyper_heuristic_beats_the_best_of_its_rules(pool, tmp_path):
    problem = problem_of(REGIMES, tmp_path)
    settings = learner("drl-hh", evolved_rules=0, rounds=24, decisions_per_round=2000)
    selection = settings.train(problem, pool, 0, lambda *_: None, Snapshot())
    assert selection.policy.spec.heuristics == ("cheapest", "dearest")
    assert selection.best["cost_saved_pct"] > 80


def test_the_hyper_heuristic_gets_evolved_rules_that_differ(pool, tmp_path):
    problem = problem_of(OFFERS, tmp_path)
    settings = learner("drl-hh", rounds=60, updates_per_round=1, decisions_per_round=800)
    selection = settings.train(problem, pool, 0, lambda *_: None, Snapshot())
    first, *others = (Formula.parse(each).tokens for each in selection.policy.spec.heuristics[:-2])
    assert min(Survey.of(problem, 0).disagreement(others, first)) > 0.05
    assert selection.best_formula in selection.policy.spec.heuristics[:-2]
    assert selection.best["cost_saved_pct"] > 30
