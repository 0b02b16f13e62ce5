"""`+search` on a user's problem: it must help, and must never see the future."""

import numpy as np
import pytest

from data import InputError
from pipelines.study.decisions.policies import policy_named
from sim.decisions.own.reading import read_problem
from sim.decisions.own.setup import LongRun, Setup

# In each form, a row shows a price. The cheaper row also brings a fee, which no feature shows.
CALLING = """
features, rules, known_in_advance = ("price",), {"cheapest": "price"}, True

def simulate(decide, rng):
    fees = rng.uniform(0, 4, 6)
    return sum((1 + fee, 3)[decide([[1], [3]])] for fee in fees)
"""
ENVIRONMENT = """
import gymnasium as gym
import numpy as np

class Offers(gym.Env):
    features, rules, known_in_advance = ("price",), {"cheapest": "price"}, True

    def reset(self, *, seed=None, options=None):
        self.rng, self.turn = np.random.default_rng(seed), 0
        self.fees = self.rng.uniform(0, 4, 6)
        return np.array([[1], [3]]), {}

    def step(self, row):
        cost, self.turn = (1 + self.fees[self.turn], 3)[row], self.turn + 1
        return np.array([[1], [3]]), -cost, self.turn == 6, False, {}
"""
COMPILED = """
from typing import NamedTuple
import numpy as np
from sim.decisions import CompiledProblem, kernel

class State(NamedTuple):
    fees: np.ndarray
    turn: np.ndarray

    @kernel
    def observe(self, observation, mask):
        observation[0, 0], observation[1, 0] = 1, 3
        mask[:] = self.turn[0] < len(self.fees)

    @kernel
    def step(self, row):
        self.turn[0] += 1
        return np.random.random() * 1e-6 + (3.0 if row else 1 + self.fees[self.turn[0] - 1])

class Offers(CompiledProblem):
    features, rules, known_in_advance = ("price",), {"cheapest": "price"}, True
    most_candidates = 2

    def reset(self, rng):
        return State(rng.uniform(0, 4, 6), np.zeros(1, np.int64))
"""
REDRAWS = {
    ENVIRONMENT: "\n    def redraw(self, rng):\n        self.fees = rng.uniform(0, 4, 6)",
    COMPILED: "\n    def redraw(self, state, rng):\n        state.fees[:] = rng.uniform(0, 4, 6)",
}
RULE, CLAIRVOYANT = 18, 15  # the expected costs; any policy that cannot see the fees has 18


def costs(tmp_path, text, name="cheapest+search", count=40, setup=None):
    (tmp_path / "mine.py").write_text(text)
    problem = read_problem(tmp_path / "mine.py", setup)
    return policy_named(problem, name).run(problem.draw("test", count))["cost"]


@pytest.mark.parametrize("text", [CALLING, ENVIRONMENT, COMPILED], ids=["call", "gym", "kernel"])
@pytest.mark.parametrize("name", ["cheapest+search", "price+search-2", "cheapest+search-60s"])
def test_on_a_known_instance_it_finds_the_optimum(text, name, tmp_path):
    searched, rule = costs(tmp_path, text, name), costs(tmp_path, text, "cheapest")
    assert (searched <= rule + 1e-4).all()
    assert searched.mean() == pytest.approx(CLAIRVOYANT, abs=0.6)


@pytest.mark.parametrize("text", REDRAWS, ids=["gym", "kernel"])
def test_it_cannot_use_what_is_redrawn(text, tmp_path):
    searched = costs(tmp_path, text + REDRAWS[text], "cheapest+search-8")
    assert searched.mean() == pytest.approx(RULE, abs=1.2)


@pytest.mark.parametrize("text", REDRAWS, ids=["gym", "kernel"])
def test_under_uncertainty_it_finds_what_is_better_on_average(text, tmp_path):
    dear = (text + REDRAWS[text]).replace("(0, 4, 6)", "(1, 9, 6)")  # the rule then costs 36
    assert costs(tmp_path, dear, "cheapest+search-32", count=5).mean() < 20


@pytest.mark.parametrize(
    "text",
    [
        CALLING.replace("1 + fee, 3)[decide([[1], [3]])]", "3 if decide([[1], [3]]) else DRAW)"),
        ENVIRONMENT.replace("1 + self.fees[self.turn]", "self.DRAW"),
        ENVIRONMENT.replace("1 + self.fees[self.turn]", "np.random.uniform(1, 5)"),
    ],
    ids=["call", "own generator", "global generator"],
)
def test_a_wrong_claim_to_be_known_does_not_show_later_draws(text, tmp_path):
    searched = costs(tmp_path, text.replace("DRAW", "rng.uniform(1, 5)"))
    assert searched.mean() == pytest.approx(RULE, abs=1.2)


LOCK = """
features, rules, known_in_advance = ("price", "turn"), {"cheapest": "price"}, True

def simulate(decide, rng):
    keys = [decide([[0, turn], [1, turn]]) for turn in range(6)]
    return sum(key * 2**turn for turn, key in enumerate(keys)) - 100 * (keys[1] and keys[4])
"""


def test_the_beam_finds_a_gain_that_needs_two_departures_from_the_policy(tmp_path):
    """Either departure alone costs more, so rollouts from the best line alone never see it."""
    assert costs(tmp_path, LOCK, "cheapest+search-16", count=2).tolist() == [-82, -82]


def test_a_plan_is_given_up_once_the_episode_goes_otherwise(tmp_path):
    """The rows' order is drawn as it goes, which no rollout of the policy shows in its cost."""
    text = """
features, rules, known_in_advance = ("price",), {"cheapest": "price"}, True

def simulate(decide, rng):
    cost = 0
    for _ in range(6):
        prices = rng.permutation(2)
        cost += prices[decide(prices[:, None])]
    return cost
"""
    assert not costs(tmp_path, text, count=10).any()


def test_in_a_long_run_it_looks_past_the_horizon(tmp_path):
    endless = COMPILED.replace("(0, 4, 6)", "(0, 4, 100)")
    searched = costs(tmp_path, endless, setup=Setup(long_run=LongRun(10, 2)))
    assert np.mean(searched) == pytest.approx(CLAIRVOYANT / 6, abs=0.1)


SHARED = ENVIRONMENT.replace("self.turn", "Offers.turn").replace("turn == 6", "turn >= 6")


@pytest.mark.parametrize(
    ("text", "name", "said"),
    [
        (CALLING.replace("True", "False"), "cheapest+search", "could show it the future"),
        (CALLING, "cheapest+search-1", "2 to 100,000 rollouts"),
        (CALLING, "cheapest+search-0s", "seconds for an instance"),
        (CALLING, "cheapest+search+search", "a rule, a formula or a network"),
        (SHARED.replace("fees[Offers.turn]", "fees[Offers.turn % 6]"), "price+search", "globals"),
        (COMPILED + REDRAWS[COMPILED] + "; return state", "price+search", "return nothing"),
    ],
    ids=range(6),
)
def test_refusals(text, name, said, tmp_path):
    with pytest.raises(InputError, match=said):
        costs(tmp_path, text, name)
