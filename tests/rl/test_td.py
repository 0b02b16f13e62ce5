from dataclasses import dataclass

import numpy as np
import pytest

from cluster import Pool
from data.snapshots import Snapshot
from rl.td.returns import lambda_returns
from rl.td.training import Td
from sim.decisions.problem import Floor, Measure, Objective
from sim.decisions.values import OPTION, Experience, ValueNetwork, ValueProblem

STEPS = 200


def two_places(rich):
    """The rich place pays 1 a step, and the other nothing. To change places takes two steps."""
    observations = np.zeros((STEPS, 2, 1), np.float32)
    observations[:, rich] = 1
    options = np.zeros((STEPS, 2, 1, 2), OPTION)
    options["steps"], options["place"] = [1, 2], [[[0, 1]], [[1, 0]]]
    options["reward"][:, rich, 0, 0] = 1
    return Experience(observations, options)


@dataclass
class Dial:
    """Its profit is highest at weights (3, 3), but the floor holds the second at 1."""

    network: ValueNetwork
    weights: np.ndarray

    def with_parameters(self, network, weights):
        return Dial(network, weights)

    def run(self, _):
        profit = 100 - np.square(self.weights - 3).sum() / 20
        return np.array([(profit, -5 * self.weights[1])], [("profit", "f8"), ("care", "f8")])


class Dials(ValueProblem):
    OBJECTIVE = Objective(
        Measure("profit", "profit", "profit", is_gain=True),
        floors=(Floor(Measure("care", "care", "care"), 5),),
    )
    episode_s = 1.0

    def new_policy(self, hidden, seed):
        shapes = ValueNetwork.shapes(1, 2, 1, hidden)
        return Dial(ValueNetwork.new(shapes, np.random.default_rng(seed)), np.zeros(2))

    def read_policy(self, path):
        raise NotImplementedError

    def validation(self, count, seed, map_):
        return self, self.new_policy(1, 0)

    def explore(self, policy, number, seed):
        return policy.run(self), two_places(number % 2)


class Memory(dict):
    read, write = dict.get, dict.__setitem__


def train(snapshot=None, progress=lambda *_: None):
    settings = Td(rounds=14, pairs=2, hidden=16, updates_per_round=25, learning_rate=(0.02, 0.005))
    return settings.train(Dials(), Pool(), 0, progress, snapshot or Snapshot())


def test_returns_split_into_a_price_of_time_and_a_relative_worth():
    targets = lambda_returns(two_places(1), Dials().new_policy(4, 0).network, trace=0)
    assert targets.worth[0, :, 0, 0].tolist() == [-0.5, 0.5]
    assert targets.prices[0].tolist() == [0.5] * 4
    assert targets.prices[-1].tolist() == [0.25, 0, 0, 0]


def test_a_unit_does_not_move_by_hindsight():
    """A network that knows nothing gives it no reason to leave the poor place."""
    targets = lambda_returns(two_places(1), Dials().new_policy(4, 0).network, trace=1)
    assert np.ptp(targets.worth[0, :, 0, 0]) == STEPS


@pytest.fixture(scope="module")
def trained(pool):
    return train()


def test_it_learns_what_a_place_and_a_step_are_worth(trained):
    for rich in (0, 1):
        worth, prices = trained.policy.network(two_places(rich).observations[0])
        assert worth[rich, 0, 0] - worth[1 - rich, 0, 0] == pytest.approx(2, abs=0.3)
        assert prices[0] == pytest.approx(1, abs=0.15)


def test_it_tunes_the_weights_as_far_as_the_floor_allows(trained):
    assert trained.policy.weights[0] > 1.2
    assert 0 < trained.policy.weights[1] <= 1
    assert trained.accepted
    assert "profit +0." in trained.verdict()


def test_weights_that_break_the_guard_are_led_back_without_any_search(pool):
    class Guarded(Dials):
        OBJECTIVE = Objective(Dials.OBJECTIVE.cost, guard=Measure("profit", "size", "size"))
        CAUTION = np.array([-2.0, 0.0])

        def validation(self, count, seed, map_):
            return self, Dial(None, np.array([-3.0, 0.0]))

    settings = Td(rounds=2, validate_every=1, hidden=4, updates_per_round=1, weight_step=(0, 0))
    first, second = settings.train(Guarded(), Pool(), 0, lambda *_: None, Snapshot()).history
    assert first["size_change_pct"] > 0 > second["size_change_pct"]


def test_a_resumed_training_ends_the_same(trained):
    def stop(step, _):
        if step == 6:
            raise KeyboardInterrupt

    snapshot = Snapshot(Memory())
    snapshot._store["other"] = b""  # an empty dict would count as no store
    with pytest.raises(KeyboardInterrupt):
        train(snapshot, stop)
    losses = [[row["loss"] for row in each.history] for each in (train(snapshot), trained)]
    assert losses[0] == losses[1]
