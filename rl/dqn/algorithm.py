"""RLlib's DQN with its sampling replaced: compiled rollouts on actors, and an array buffer.

The loss, the target network and the optimiser step are RLlib's learner's. In the stock algorithm
they take a twentieth of the time; the rest goes on episode objects that we do not need.
"""

import logging
import tempfile
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.dqn import DQN, DQNConfig
from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME

from data import random_stream
from rl.dqn.collector import Collector, Weights
from rl.dqn.module import QModule, export_weights
from rl.dqn.replay import Batch, PrioritisedBuffer, ReplayBuffer
from rl.dqn.settings import DqnSettings


class QLearner(DQNTorchLearner):
    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        parameters = [p for p in self.get_parameters(self.module[module_id]) if p.requires_grad]
        optimiser: torch.optim.Optimizer
        if config.learner_config_dict["optimiser"] == "rmsprop":
            optimiser = torch.optim.RMSprop(parameters)
        else:
            optimiser = torch.optim.Adam(parameters, fused=True)
        self.register_optimizer(
            module_id=module_id, optimizer=optimiser, params=parameters, lr_or_lr_schedule=config.lr
        )


class TidyDqn(DQN):
    """Stock DQN, except that it leaves no empty folder in ~/ray_results."""

    def _setup_logdir(self) -> None:
        self._logdir = tempfile.gettempdir()  # type: ignore[assignment]


class BatchedDqn(TidyDqn):
    """One `train()` is one round. Build it with `build_algorithm`."""

    settings: DqnSettings
    collector: Collector
    replay: ReplayBuffer
    updates = 0
    loss = 0.0
    _rollouts: Callable[[], list[Batch]] | None = None

    def weights(self) -> Weights:
        state = self.learner_group.get_weights([DEFAULT_MODULE_ID])  # type: ignore[union-attr]
        return export_weights(state[DEFAULT_MODULE_ID])

    def training_step(self) -> None:
        batches = (self._rollouts or self._start_rollouts())()
        self._rollouts = self._start_rollouts()  # the actors play while the learner learns
        for batch in batches:
            self.replay.add(batch)
        for _ in range(self.settings.updates_per_round):
            self.update()

    def update(self) -> None:
        size = self.settings.batch_size
        self.updates += 1
        [result] = self.learner_group.update(  # type: ignore[union-attr]
            batch=MultiAgentBatch({DEFAULT_MODULE_ID: SampleBatch(self.replay.sample(size))}, size),
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: self.updates},  # drives the schedules
        )
        self.loss = float(result[DEFAULT_MODULE_ID]["qf_loss"].peek())
        self.replay.learned(np.ravel(result[DEFAULT_MODULE_ID]["td_error"].peek()))

    def _start_rollouts(self) -> Callable[[], list[Batch]]:
        first, last = self.settings.exploration
        progress = min(1.0, 2 * self.iteration / self.settings.rounds)
        return self.collector.start(self.weights(), first + progress * (last - first))


class _Spaces(gym.Env):
    """RLlib takes its spaces from an environment, even one that it never steps."""

    def __init__(self, shape: dict[str, Any]) -> None:
        design, cranes = shape["design"], shape["cranes"]
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (design.observation_size(cranes),))
        self.action_space = gym.spaces.Discrete(len(design.actions(cranes)))


def build_algorithm(settings: DqnSettings, collector: Collector, seed: int) -> BatchedDqn:
    if not ray.is_initialized():  # RLlib would start a Ray that listens on every interface
        raise RuntimeError("train inside `with cluster.connect() as pool:`")
    logging.getLogger("ray.rllib").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", ".*Overriding environment rllib")
    shape = {"design": settings.network, "cranes": collector.cranes}
    first_rate, last_rate = settings.learning_rate
    config = (
        DQNConfig(BatchedDqn)
        .environment(_Spaces, env_config=shape, disable_env_checking=True)
        .env_runners(num_env_runners=0)
        .rl_module(rl_module_spec=RLModuleSpec(QModule, model_config=shape))
        .learners(learner_class=QLearner, learner_config_dict={"optimiser": settings.optimiser})
        .training(
            gamma=settings.discount,
            double_q=settings.double,
            lr=[[0, first_rate], [settings.rounds * settings.updates_per_round, last_rate]],
            grad_clip=None,
            target_network_update_freq=settings.target_every,
            train_batch_size_per_learner=settings.batch_size,
        )
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
        .debugging(seed=seed % 2**32, log_level="ERROR", log_sys_usage=False)
    )
    algorithm = BatchedDqn(config)
    algorithm.settings, algorithm.collector = settings, collector
    size, rng, exponent = (
        settings.replay_size,
        random_stream(seed, "replay"),
        settings.priority_exponent,
    )
    algorithm.replay = (
        PrioritisedBuffer(size, rng, exponent) if exponent else ReplayBuffer(size, rng)
    )
    return algorithm
