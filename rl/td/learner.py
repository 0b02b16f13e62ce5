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
    build_on_hardware,
    follow_learning_rate,
    learner_state,
    restore_learner,
)
from rl.trainer import one_thread
from sim.decisions.values import Forecast, ValueNetwork, forward


class ValueModule(TorchRLModule):
    """The value network's layers as torch parameters. It runs the same `forward` as in play."""

    def setup(self) -> None:
        layers = cast(dict[str, Any], self.model_config)["network"].layers
        tensors = {name: torch.tensor(layer) for name, layer in layers.items()}
        self.layers = torch.nn.ParameterDict(tensors)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        return forward(cast(Any, self.layers), batch["obs"])._asdict()


class ValueLearner(TorchLearner):
    """Minimises the sum of the mean squared errors of the forecast's parts."""

    def compute_loss_for_module(
        self, *, module_id: str, config: Any, batch: Any, fwd_out: Any
    ) -> Any:
        mse_loss = torch.nn.functional.mse_loss
        return sum(mse_loss(fwd_out[part], batch[part]) for part in Forecast._fields)

    def before_gradient_based_update(self, *, timesteps: dict[str, Any]) -> None:
        super().before_gradient_based_update(timesteps=timesteps)
        follow_learning_rate(self, timesteps)


class ValueFitter:
    """Supervised fitting on an RLlib learner. Make one with `running_fitter`."""

    def __init__(self, group: LearnerGroup) -> None:
        self._group: Any = group

    def fit(self, rows: dict[str, np.ndarray], updates: int, size: int, rate: float) -> float:
        """Take `updates` steps on batches of `size` rows, and return the last loss.

        The rows go to the device once, and the batches are cut from them there, in order.
        """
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
def running_fitter(network: ValueNetwork, device: Device, seed: int) -> Iterator[ValueFitter]:
    module = RLModuleSpec(ValueModule, Box(-np.inf, np.inf), model_config={"network": network})
    spec = MultiRLModuleSpec(rl_module_specs={DEFAULT_MODULE_ID: module})
    group = build_on_hardware(
        lambda config: config.build_learner_group(rl_module_spec=spec),
        AlgorithmConfig(),
        ValueLearner,
        (device, 1),
        seed,
    )
    try:
        with one_thread():
            yield ValueFitter(group)
    finally:
        group.shutdown()
