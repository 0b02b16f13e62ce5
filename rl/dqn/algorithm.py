"""One round of training: RLlib's DQN, with our own way of collecting and replaying experience.

The stock algorithm spends a twentieth of its time on gradient steps, and the rest on episode
objects that we do not need. So here actors play whole episodes in compiled code, and the learner is
called once a round, with plain arrays.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import methodcaller
from typing import Any

import gymnasium as gym
import numpy as np
from ray.rllib.algorithms.dqn import DQN, DQNConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module import RLModuleSpec

from cluster.workarounds import WithoutResultsFolder
from data import random_seed
from rl.dqn.collector import Collector
from rl.dqn.device_trial import chosen_device
from rl.dqn.learner import QLearner
from rl.dqn.migration import unflatten_observations
from rl.dqn.module import QModule, export_weights
from rl.dqn.settings import DqnSettings
from rl.dqn.transitions import Batch
from rl.rllib import build_on_hardware, learner_state, restore_learner
from rl.trainer import one_thread
from sim.decisions.q_values import Weights

EXPLORATION_DECAY_SHARE = 0.5  # exploration reaches its last value after this share of training
SCALE_RATE = 0.1  # the weight of each round in the cost unit


class StockDqn(WithoutResultsFolder, DQN):
    """RLlib's own DQN, except that it leaves no empty folder in ~/ray_results."""


class BatchedDqn(StockDqn):
    """Each call of `train()` is one round. Build it with `running_algorithm`."""

    settings: DqnSettings
    collector: Collector
    seed: int
    learner_group: Any
    cost_unit: float | None  # rewards are divided by this, so that Q-values are of the order of 1
    rounds_done = 0
    loss = 0.0  # of the latest update
    share_done = 0.0  # of the whole training, which sets the learning rate and the exploration
    _wait_for_rollouts: Callable[[], list[Batch]] | None = None

    def weights(self) -> Weights:
        return export_weights(
            self.learner_group.get_weights([DEFAULT_MODULE_ID])[DEFAULT_MODULE_ID]
        )

    def training_step(self) -> None:
        settings = self.settings
        wait = self._wait_for_rollouts or self._start_rollouts(self.weights(), self._exploration)
        # The next round's episodes start now. So the actors play on while the last of this round's
        # end, and while the learner learns.
        self._wait_for_rollouts = self._start_rollouts(self.weights(), self._exploration)
        batches = wait()
        if not settings.cost_unit:
            self._follow_scale(np.concatenate([batch["rewards"] for batch in batches]))
        for batch in batches:
            batch["rewards"] /= np.float32(self.cost_unit or 1)
        losses = self._on_each_learner(
            "learn",
            batches,
            done=self.rounds_done * settings.updates_per_round,
            rate=float(np.interp(self.share_done, (0, 1), settings.learning_rate)),
            seed=random_seed(self.seed, "replay", self.rounds_done),
        )
        self.loss = float(np.mean(losses))
        self.rounds_done += 1

    def state(self) -> dict[str, Any]:
        """For a snapshot.

        The next round's episodes are still being played. So it holds what they were started from,
        and `go_on_from` starts the same ones again.
        """
        return {
            "learner": learner_state(self.learner_group),
            "replay": self._on_each_learner("replay_state")[0],
            "counts": (self.rounds_done,),
            "rollouts": (self.collector.state(), self._playing_weights),
            "exploration": self._exploration,
            "cost_unit": self.cost_unit,
        }

    def go_on_from(self, state: dict[str, Any]) -> None:
        """Restore a `state`. An older release's may lack the cost unit and the exploration."""
        restore_learner(self.learner_group, state["learner"])
        spec = self.collector.first_network.spec
        columns = unflatten_observations(state["replay"]["columns"], spec)
        self._on_each_learner("restore_replay", state["replay"] | {"columns": columns})
        self.cost_unit = state.get("cost_unit", self.cost_unit)
        self.rounds_done = state["counts"][0]
        collector_state, weights = state["rollouts"]
        self.collector.restore(collector_state)
        exploration = state.get("exploration", self._exploration)
        self._wait_for_rollouts = self._start_rollouts(weights, exploration)

    def _follow_scale(self, rewards: np.ndarray) -> None:
        """Move the cost unit towards the rewards' root mean square, by a geometric moving average.

        A random network's rewards may be a hundred times a good one's. In their unit, what is left
        to learn later would be smaller than the optimiser's own noise.
        """
        if scale := float(np.sqrt(np.mean(np.square(rewards, dtype=float)))):
            unit = self.cost_unit or scale
            self.cost_unit = unit * (scale / unit) ** SCALE_RATE

    def _on_each_learner(self, method: str, *arguments: Any, **options: Any) -> list[Any]:
        answers = self.learner_group.foreach_learner(methodcaller(method, *arguments, **options))
        for answer in answers:
            if not answer.ok:
                raise answer.get()
        return [answer.get() for answer in answers]

    @property
    def _exploration(self) -> float:
        first_and_last = self.settings.exploration
        return float(np.interp(self.share_done, (0, EXPLORATION_DECAY_SHARE), first_and_last))

    def _start_rollouts(self, weights: Weights, exploration: float) -> Callable[[], list[Batch]]:
        self._playing_weights = weights
        return self.collector.start(weights, exploration)


class _PlaceholderEnv(gym.Env):
    """RLlib insists on an environment, to read its spaces. Our module does not use them."""

    observation_space = gym.spaces.Box(-np.inf, np.inf)
    action_space = gym.spaces.Discrete(2)

    def __init__(self, _config: object) -> None:
        pass


@contextmanager
def running_algorithm(
    settings: DqnSettings, collector: Collector, seed: int
) -> Iterator[BatchedDqn]:
    algorithm = _build(settings, collector, seed)
    try:
        with one_thread():
            yield algorithm
    finally:
        algorithm.stop()


def _build(settings: DqnSettings, collector: Collector, seed: int) -> BatchedDqn:
    warnings.filterwarnings("ignore", ".*Overriding environment rllib")
    config = (
        DQNConfig(BatchedDqn)
        .environment(_PlaceholderEnv, disable_env_checking=True)
        .env_runners(num_env_runners=0)
        .rl_module(
            rl_module_spec=RLModuleSpec(QModule, model_config={"network": collector.first_network})
        )
        .learners(learner_config_dict={"settings": settings})
        .training(lr=settings.learning_rate[0])
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
    )
    device = chosen_device(settings, collector.first_network, collector.candidates)
    algorithm = build_on_hardware(BatchedDqn, config, QLearner, (device, settings.learners), seed)
    algorithm.settings = settings
    algorithm.collector = collector
    algorithm.cost_unit = settings.cost_unit
    algorithm.seed = seed
    return algorithm
