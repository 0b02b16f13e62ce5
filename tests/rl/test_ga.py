from itertools import product

import numpy as np
import pytest

from data.snapshots import Snapshot
from pipelines.terminal.learners import learner
from rl.ga.planner import Planner
from rl.ga.policies import FixedVision
from rl.ga.surrogate import Surrogate
from sim.decisions.plans import GaSettings
from sim.terminal import Episode, Network, dataset
from sim.terminal.episodes import choose
from sim.terminal.planning.plans import PlanEvaluator
from sim.terminal.policies.learned import Learned


@pytest.fixture
def moment():
    episode = Episode(dataset("small-multi").draw("test", 1))
    for decision in range(30):
        episode.advance()
        episode.dispatch(decision % 4)
    episode.advance()
    return episode.terminal, episode.state


@pytest.mark.parametrize("surrogate", [(), (32,)])
def test_the_ga_finds_one_of_the_best_plans(moment, surrogate):
    settings = GaSettings(population=30, generations=20, seeded=False, surrogate=surrogate)
    policy = Learned(FixedVision(6, settings))
    rule = policy.compiled(moment[0])
    choose(rule, *moment)
    policy.decider(rule, *moment)()
    plan = rule.policy.candidates[:6]
    judge = PlanEvaluator(*moment, settings.tail)
    every_cost_s = judge.costs(np.array(list(product(range(4), repeat=6))))
    assert judge.costs(np.array([plan]))[0] <= np.quantile(every_cost_s, 0.01)


def test_a_fixed_vision_follows_each_plan_to_its_end(monkeypatch):
    plans = []
    make_plan = Planner.plan

    def make_and_record_plan(planner, vision):
        plans.append(make_plan(planner, vision))
        return plans[-1]

    monkeypatch.setattr(Planner, "plan", make_and_record_plan)
    episode = Learned(FixedVision(10, GaSettings())).play(Episode(dataset("small").draw("test", 1)))
    queues = episode.terminal.routes.min(axis=1)[np.argsort(episode.schedule["decision"])]
    assert [len(each) for each in plans] == [10] * 7 + [2]
    assert queues[:30].tolist() == plans[0] + plans[1] + plans[2]


def test_the_surrogate_simulates_30_percent_and_learns_the_rest():
    rng = np.random.default_rng(0)
    simulated = []

    def simulate(plans):
        simulated.append(len(plans))
        return 5000.0 + 100 * plans.sum(axis=1)

    surrogate = Surrogate((32,), 5, 3, seed=0)
    surrogate.assist(simulate)
    for _ in range(20):
        plans = rng.integers(3, size=(60, 5))
        costs_s = surrogate.costs(plans)
    assert simulated == [18] * 20
    assert np.corrcoef(costs_s[18:], plans[18:].sum(axis=1))[0, 1] > 0.9
    assert len(surrogate.shortlist(plans)) == 1 + 5


def test_drl_ga_hh_learns_and_its_file_remembers_the_ga(pool, tmp_path):
    network = {"visions": [4], "ga": {"population": 4, "generations": 1}}
    settings = learner("drl-ga-hh", network=network, rounds=30, validate_every=3)
    selection = settings.train(dataset("small-multi"), pool, 0, lambda *_: None, Snapshot())
    assert selection.best["idle_saved_pct"] > max(8, selection.history[0]["idle_saved_pct"])
    selection.policy.save(tmp_path / "p.safetensors")
    assert Network.load(tmp_path / "p.safetensors").spec == settings.network
