"""Ordinary Gymnasium environments, simulators that call for decisions, and varying candidates."""

import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from cluster import Pool
from data import InputError
from data.snapshots import Snapshot
from rl import learner, load_policy
from sim.decisions import Formula
from sim.decisions.encoding import Encoder
from sim.decisions.own.agent import OwnAgent
from sim.decisions.own.gym_encoding import encoding_of
from sim.decisions.own.problem import Draw
from sim.decisions.own.reading import read_problem
from sim.decisions.own.setup import LongRun, Setup

EXAMPLES = Path(__file__).parents[4] / "examples"
CALLING = """
features = ("price", "fee")
rules = {"cheapest": "price"}

def simulate(decide, rng, most=6):
    cost = 0.0
    for _ in range(5):
        offers = rng.random((rng.integers(1, most + 1), 2))
        cost += offers[decide(offers.tolist())].sum()
    return {"cost": cost, "rounds": 5}
"""
GROWING_ROWS = """
import gymnasium as gym

class Offers(gym.Env):
    features = ("price", "fee")
    rules = {"cheapest": "price"}

    def __init__(self, most=6):
        self.most = most

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.round = 0
        return self.offer(), {}

    def step(self, row):
        cost, self.round = self.offers[row].sum(), self.round + 1
        return self.offer(), -cost, self.round == 5, False, {}

    def offer(self):
        self.offers = self.np_random.random((self.np_random.integers(1, self.most + 1), 2))
        return self.offers
"""


def written(tmp_path, text):
    (tmp_path / "mine.py").write_text(text)
    return tmp_path / "mine.py"


def least_cost(seed, most):
    rng = np.random.default_rng(seed)
    return sum(rng.random((rng.integers(1, most + 1), 2)).sum(axis=1).min() for _ in range(5))


@pytest.mark.parametrize("text", [CALLING, GROWING_ROWS], ids=["calling", "gymnasium"])
def test_the_number_of_candidates_may_vary_and_be_far_larger_in_the_test(text, tmp_path):
    setup = Setup({"most": 3}, {"test": {"most": 500}})
    problem = pickle.loads(pickle.dumps(read_problem(written(tmp_path, text), setup)))
    agent = OwnAgent(lambda rows, *_: np.sum(rows, axis=1).argmin())
    for split, most in (("train", 3), ("test", 500)):
        instances = problem.draw(split, 6)
        expected = [least_cost(draw.seed, most) for draw in instances.draws]
        for policy in (Formula.parse("price + fee"), agent):
            assert policy.run(instances)["cost"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('{"cost": cost, "rounds": 5}', "None", "line 5: simulate must return its cost"),
        ('"cost": cost', '"total": cost', "line 5: .* needs the key .cost.; its keys are .'total"),
        ("(decide, rng", "(decide, *, rng=None", "must take two arguments first"),
        ("    return {", "    yield {", "simulate must not yield"),
        ("decide(offers.tolist())", "0", "no decision; simulate must call decide"),
        ("offers.tolist()", "[]", "line 9: a decision must have at least one row"),
        ("offers.tolist()", "offers[:, 0]", "line 9: .* each of the 2 features"),
        ("offers.tolist()", "[['a', 'b']]", "line 9: .* a number for each"),
        (".sum()", ".summ()", "line 9: AttributeError"),
        ('features = ("price", "fee")', "", "it needs `features`"),
    ],
)
def test_a_calling_simulators_fault_is_named_with_its_line(old, new, said, tmp_path):
    with pytest.raises(InputError, match=said):
        read_problem(written(tmp_path, CALLING.replace(old, new)))


def test_a_misspelt_parameter_is_named(tmp_path):
    with pytest.raises(InputError, match="no parameter 'mots'; did you mean 'most'"):
        read_problem(written(tmp_path, CALLING), Setup({"mots": 3}))


def test_an_ordinary_observation_becomes_a_row_for_each_action():
    space = gym.spaces.Dict(day=gym.spaces.Discrete(3, start=1))
    observation = {"day": 2, "items": np.arange(20).reshape(2, 10), "action_mask": np.ones(10)}
    encoding = encoding_of(observation, space, gym.spaces.Discrete(11, start=5), None)
    rows = dict(zip(encoding.features, Encoder(encoding).rows(observation).T.tolist(), strict=True))
    assert rows == {
        "action": list(range(5, 16)),
        "day": [2] * 11,
        **{f"day_is_{day}": [day == 2] * 11 for day in (1, 2, 3)},
        "items_0_of_action": [*range(10), 0],
        "items_1_of_action": [*range(10, 20), 0],
    }


def played(env, act, seed):
    (observation, info), cost, is_over = env.reset(seed=seed), 0.0, False
    while not is_over:
        observation, reward, ended, cut, info = env.step(act(observation, info.get("action_mask")))
        cost, is_over = cost - reward, ended or cut
    return cost


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("CartPole-v1", "-action * (observation_2 + observation_3)"),
        ("Blackjack-v1", "action * (observation_0 - 16.5)"),  # a tuple of categories
        ("Taxi-v3", "abs(action - observation / 90)"),  # with a mask
    ],
)
def test_a_saved_policy_plays_a_registered_environment_as_it_was_tested(name, formula, tmp_path):
    problem = read_problem(name)
    (policy := problem.formula(Formula.parse(formula).tokens)).save(tmp_path / "policy.json")
    instances, act = problem.draw("test", 5), load_policy(tmp_path / "policy.json")
    costs = [played(gym.make(name), act, draw.seed) for draw in instances.draws]
    assert costs == policy.run(instances)["cost"].tolist()
    assert costs == OwnAgent(act).run(instances)["cost"].tolist()


@pytest.mark.parametrize(
    ("name", "said"),
    [("CartPole-v9", "did you mean 'CartPole-v"), ("Pendulum-v1", "Discrete"), ("mine", "no .py")],
)
def test_an_id_that_cannot_be_played_is_refused(name, said):
    with pytest.raises(InputError, match=said):
        read_problem(name)


def test_the_long_run_average_leaves_out_the_warm_up():
    problem = read_problem(EXAMPLES / "inventory.py", Setup(long_run=LongRun(50, warm_up=10)))
    env = problem.simulator.env
    env.reset(seed=7)
    rewards = [env.step(4)[1] for _ in range(60)]
    [outcome] = Formula.parse("abs(action - 4)").run(problem.instances([Draw(7)]))
    assert outcome["cost"] == pytest.approx(-np.mean(rewards[10:]))
    assert 0.5 < outcome["fill_rate"] < 1


@pytest.mark.usefixtures("pool")  # RLlib needs Ray
@pytest.mark.parametrize(
    ("method", "sizes"),
    [
        ("gp", {"generations": 3, "population": 30, "instances": 20}),
        ("es", {"generations": 30, "pairs": 16, "instances": 3}),
        ("policy-iteration", {"rounds": 3, "decisions_per_round": 800, "updates_per_round": 40}),
        ("drl", {"rounds": 8, "decisions_per_round": 2000, "batch_size": 128}),
    ],
)
def test_every_learner_learns_a_calling_simulator(method, sizes, tmp_path):
    problem = read_problem(written(tmp_path, CALLING), Setup({"most": 40}))
    settings = learner(method, validation_instances=60, survey_episodes=20, **sizes)
    selection = settings.train(problem, Pool(), 0, lambda *_: None, Snapshot())
    assert selection.best["cost_saved_pct"] > 20


def test_a_vector_with_a_block_for_each_measure_of_the_actions_is_sliced():
    weights, values, load = np.arange(10), 100 + np.arange(10), [7]
    observation = np.concatenate([weights, values, load])
    encoding = encoding_of(observation, None, gym.spaces.Discrete(10), None)
    columns = Encoder(encoding).rows(observation).T.tolist()
    assert all(each in columns for each in (weights.tolist(), values.tolist(), 10 * load))


def test_an_instance_that_the_constructor_draws_is_the_same_in_every_process(tmp_path):
    text = GROWING_ROWS.replace("self.most = most", "self.most = self.np_random.integers(2, 999)")
    first, second = (read_problem(written(tmp_path, text)) for _ in range(2))
    assert first.simulator.env.most == second.simulator.env.most
