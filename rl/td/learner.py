"""Fit the value network to its targets, on RLlib's learner."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import torch
from gymnasium.spaces import Box
from ray.rllib.algorithms import AlgorithmConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.learner.learner_group import LearnerGroup
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch

from cluster.devices import Device
from rl.rllib import (
    LEARNING_RATE,
    built,
    follow_learning_rate,
    learner_state,
    restore_learner,
)
from rl.trainer import one_thread
from sim.decisions.values import Forecast, ValueNetwork, forward


class ValueModule(TorchRLModule):
    def setup(self) -> None:
        layers = cast(dict[str, Any], self.model_config)["network"].layers
        self.layers = torch.nn.ParameterDict({n: torch.tensor(each) for n, each in layers.items()})

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        return forward(cast(Any, self.layers), batch["obs"])._asdict()


class ValueLearner(TorchLearner):
    def compute_loss_for_module(
        self, *, module_id: str, config: Any, batch: Any, fwd_out: Any
    ) -> Any:
        return sum(torch.nn.functional.mse_loss(fwd_out[n], batch[n]) for n in Forecast._fields)

    def before_gradient_based_update(self, *, timesteps: dict[str, Any]) -> None:
        super().before_gradient_based_update(timesteps=timesteps)
        follow_learning_rate(self, timesteps)


class Fitter:
    def __init__(self, group: LearnerGroup) -> None:
        self._group: Any = group

    def fit(self, rows: dict[str, np.ndarray], updates: int, size: int, rate: float) -> float:
        """The last loss. The rows go to the device once, and batches are cut from them there."""
        count = len(rows["obs"])
        [result] = self._group.update(
            batch=MultiAgentBatch({DEFAULT_MODULE_ID: SampleBatch(rows)}, count),
            timesteps={LEARNING_RATE: rate},
            minibatch_size=min(size, count),
            num_total_minibatches=updates,
            shuffle_batch_per_epoch=False,
        )
        return float(result[DEFAULT_MODULE_ID]["total_loss"].peek())

    def network(self) -> ValueNetwork:
        state = self._group.get_weights([DEFAULT_MODULE_ID])[DEFAULT_MODULE_ID]
        return ValueNetwork({key.removeprefix("layers."): np.array(state[key]) for key in state})

    def state(self) -> dict[str, Any]:
        return learner_state(self._group)

    def restore(self, state: dict[str, Any]) -> None:
        restore_learner(self._group, state)


@contextmanager
def running_fitter(network: ValueNetwork, device: Device, seed: int) -> Iterator[Fitter]:
    module = RLModuleSpec(ValueModule, Box(-np.inf, np.inf), model_config={"network": network})
    spec = MultiRLModuleSpec(rl_module_specs={DEFAULT_MODULE_ID: module})
    group = built(
        lambda config: config.build_learner_group(rl_module_spec=spec),
        AlgorithmConfig(),
        ValueLearner,
        (device, 1),
        seed,
    )
    try:
        with one_thread():
            yield Fitter(group)
    finally:
        group.shutdown()
