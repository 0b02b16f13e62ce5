"""RLlib's DQN with its sampling replaced: whole rollouts on actors, and an array buffer.

The loss, the target network and the optimiser step are RLlib's learner's. In the stock algorithm
they take a twentieth of the time; the rest goes on episode objects that we do not need.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from ray.rllib.algorithms.dqn import DQN, DQNConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME

from cluster.workarounds import WithoutResultsFolder
from data import random_stream
from rl.dqn.collector import Collector
from rl.dqn.learner import QLearner
from rl.dqn.migration import with_rows
from rl.dqn.module import QModule, export_weights
from rl.dqn.replay import Batch, PrioritisedBuffer, ReplayBuffer
from rl.dqn.settings import DqnSettings
from rl.rllib import LEARNING_RATE, built, learner_state, restore_learner
from rl.trainer import one_thread
from sim.decisions.q_values import Weights


class TidyDqn(WithoutResultsFolder, DQN):
    """Stock DQN, except that it leaves no empty folder in ~/ray_results."""


class BatchedDqn(TidyDqn):
    """One `train()` is one round. Build it with `running_algorithm`."""

    settings: DqnSettings
    collector: Collector
    replay: ReplayBuffer
    learner_group: Any
    rounds_done, updates, loss = 0, 0, 0.0
    share_done = 0.0  # of the whole training, which sets the learning rate and the exploration
    cost_unit: float | None
    _rollouts: Callable[[], list[Batch]] | None = None

    def weights(self) -> Weights:
        return export_weights(
            self.learner_group.get_weights([DEFAULT_MODULE_ID])[DEFAULT_MODULE_ID]
        )

    def training_step(self) -> None:
        batches = (self._rollouts or self._start_rollouts(self.weights(), self._exploration))()
        # The actors play while the learner learns.
        self._rollouts = self._start_rollouts(self.weights(), self._exploration)
        rewards = np.concatenate([batch["rewards"] for batch in batches])
        self.cost_unit = self.cost_unit or float(np.sqrt(np.mean(np.square(rewards, dtype=float))))
        for batch in batches:
            self.replay.add(batch | {"rewards": batch["rewards"] / np.float32(self.cost_unit or 1)})
        for _ in range(self.settings.updates_per_round):
            self.update()
        self.rounds_done += 1

    def update(self) -> None:
        size = self.settings.batch_size
        self.updates += 1
        rate = float(np.interp(self.share_done, (0, 1), self.settings.learning_rate))
        results = self.learner_group.update(
            batch=MultiAgentBatch({DEFAULT_MODULE_ID: SampleBatch(self.replay.sample(size))}, size),
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: self.updates, LEARNING_RATE: rate},
        )
        losses, errors = (
            [
                torch.as_tensor(each[DEFAULT_MODULE_ID][key].peek()).detach().cpu().numpy().ravel()
                for each in results
            ]
            for key in ("qf_loss", "td_error")
        )
        self.loss = float(np.mean(losses))
        self.replay.learned(np.concatenate(errors))

    def state(self) -> dict[str, Any]:
        """With what the rollouts under way were started from, so that they can be played again."""
        return {
            "learner": learner_state(self.learner_group),
            "replay": self.replay.state(),
            "counts": (self.rounds_done, self.updates),
            "rollouts": self._started_from,
            "exploration": self._exploration,
            "cost_unit": self.cost_unit,
        }

    def go_on_from(self, state: dict[str, Any]) -> None:
        restore_learner(self.learner_group, state["learner"])
        columns = with_rows(state["replay"]["columns"], self.collector.first_network.spec)
        self.replay.restore(state["replay"] | {"columns": columns})
        self.cost_unit = state.get("cost_unit", self.cost_unit)
        (self.rounds_done, self.updates), (collector, weights) = state["counts"], state["rollouts"]
        self.collector.restore(collector)
        self._rollouts = self._start_rollouts(weights, state.get("exploration", self._exploration))

    @property
    def _exploration(self) -> float:
        return float(np.interp(self.share_done, (0, 0.5), self.settings.exploration))

    def _start_rollouts(self, weights: Weights, exploration: float) -> Callable[[], list[Batch]]:
        self._started_from = self.collector.state(), weights
        return self.collector.start(weights, exploration)


class _Spaces(gym.Env):
    """RLlib takes spaces from an environment. Our module takes any number of candidates."""

    observation_space = gym.spaces.Box(-np.inf, np.inf)
    action_space = gym.spaces.Discrete(2)

    def __init__(self, _: Any) -> None:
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
        .environment(_Spaces, disable_env_checking=True)
        .env_runners(num_env_runners=0)
        .rl_module(
            rl_module_spec=RLModuleSpec(QModule, model_config={"network": collector.first_network})
        )
        .learners(
            learner_config_dict={
                "optimiser": settings.optimiser,
                "persistence": settings.persistence,
            },
        )
        .training(
            gamma=settings.discount,
            double_q=settings.double,
            lr=settings.learning_rate[0],
            grad_clip=None,
            target_network_update_freq=settings.target_every,
            train_batch_size_per_learner=settings.batch_size // settings.learners,
        )
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
    )
    algorithm = built(BatchedDqn, config, QLearner, settings.hardware, seed)
    algorithm.settings, algorithm.collector = settings, collector
    algorithm.cost_unit = settings.cost_unit
    size, rng, plays = settings.replay_size, random_stream(seed, "replay"), settings.plays
    algorithm.replay = ReplayBuffer(size, rng, plays)
    if settings.priority_exponent:
        algorithm.replay = PrioritisedBuffer(size, rng, settings.priority_exponent, plays)
    return algorithm
