"""The Q-network in torch, for training. `sim.decisions.q_values` runs the same network in play.

A dueling network computes Q(s, a) = V(s) + A(s, a) - mean A(s, .), where the state's value V is
the last output of the head, and the advantages A are the other outputs.
"""

import copy
from typing import Any, cast

import numpy as np
import torch
from ray.rllib.core.rl_module.apis import QNetAPI, TargetNetworkAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor, nn

from rl.dqn.transitions import CHANCES
from sim.decisions import Network, QNetworkSpec
from sim.decisions.q_values import Weights


class QNetwork(nn.Module):
    def __init__(self, spec: QNetworkSpec, weights: Weights) -> None:
        super().__init__()
        self.spec = spec
        self.layers = nn.ModuleDict()
        for name in spec.layer_sizes(1):
            # On the meta device, a layer neither allocates nor draws weights that we would replace.
            layer = nn.Linear(1, 1, device="meta")
            layer.weight = nn.Parameter(torch.from_numpy(weights[name][:-1].T.copy()))
            layer.bias = nn.Parameter(torch.from_numpy(weights[name][-1].copy()))
            self.layers[name] = layer

    def forward(self, observations: Tensor, chances: Tensor | None = None) -> Tensor:
        """From observations of the shape (batch, candidate, width) to Q-values (batch, action).

        If the network is masked, the action of a closed candidate is worth minus infinity. With
        each candidate's `chances` of being picked, a set network's mean advantage is weighted.
        """
        spec = self.spec
        inputs = observations[:, :, : spec.inputs]
        if spec.shape == "set":
            values = self._set_values(inputs, observations[:, :, spec.inputs :], chances)
        else:
            values = self._flat_values(inputs)
        if not (spec.queues and spec.masked):
            return values
        is_closed = nn.functional.pad(observations[:, :, -1] == 0, (spec.first_candidate, 0))
        return values.masked_fill(is_closed, -torch.inf)

    def _flat_values(self, inputs: Tensor) -> Tensor:
        """A multilayer perceptron over the inputs of all candidates."""
        layers = self.layers
        hidden = layers["first"](inputs.flatten(1)).relu()
        head = layers["head"](layers["second"](hidden).relu())
        scores = head[:, :-1]
        if not self.spec.dueling:
            return scores
        state_value = head[:, -1:]
        return scores + (state_value - scores.mean(1, keepdim=True))

    def _set_values(self, inputs: Tensor, flags: Tensor, chances: Tensor | None) -> Tensor:
        """A Deep Sets network. Each candidate is scored from its own encoding and the mean one."""
        layers, spec = self.layers, self.spec
        is_open = flags[:, None, :, -1]
        mean_of_open = is_open / is_open.sum(2, keepdim=True)  # a matrix that takes that mean
        encoded = layers["first"](inputs).relu_()
        mixed = layers["second"](encoded) + layers["context"](mean_of_open @ encoded)
        head = layers["head"](mixed.relu_())  # a score, a bonus for each GA, and the state's value
        scores = head[:, :, 0]
        means = (mean_of_open @ head)[:, 0]

        parts = []
        if spec.heuristics:  # each gets the score of the candidate that it picks
            parts.append((scores[:, :, None] * flags[:, :, :-1]).sum(1))
        if spec.visions:  # each GA gets the mean score, and its own bonus
            parts.append(means[:, :1] + means[:, 1:-1])
        if spec.queues:
            parts.append(scores)
        values = torch.cat(parts, 1) if len(parts) > 1 else parts[0]
        if not spec.dueling:
            return values
        mean_score = means[:, :1] if chances is None else (chances * scores).sum(1, keepdim=True)
        return values + (means[:, -1:] - mean_score)


def export_weights(state: dict[str, np.ndarray], prefix: str = "online.") -> Weights:
    """The layers under `prefix` in a module's state, in the form that `Network` takes."""
    names = [key.split(".")[-2] for key in state if key.startswith(prefix) and "bias" in key]
    weights = {}
    for name in names:
        layer = f"{prefix}layers.{name}"
        stacked = np.vstack([state[f"{layer}.weight"].T, state[f"{layer}.bias"]])
        weights[name] = stacked.copy(order="C")
    return weights


class QModule(TorchRLModule, QNetAPI, TargetNetworkAPI):
    """The online network and the target network, behind the methods that RLlib's DQN calls."""

    def setup(self) -> None:
        network: Network = cast(dict[str, Any], self.model_config)["network"]
        self.online = QNetwork(network.spec, network.weights)

    def make_target_networks(self) -> None:
        self.target = copy.deepcopy(self.online).requires_grad_(False)

    def get_target_network_pairs(self) -> list[tuple[Any, Any]]:
        return [(self.online, self.target)]

    def renew_target(self) -> None:
        self.target.load_state_dict(self.online.state_dict())

    def compute_q_values(self, batch: dict[str, Any]) -> dict[str, Any]:
        return {"qf_preds": self.online(batch["obs"], batch.get(CHANCES))}

    def forward_target(self, batch: dict[str, Any]) -> dict[str, Any]:
        return {"qf_preds": self.target(batch["obs"])}

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        return {"actions": self.online(batch["obs"]).argmax(1)}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        return self.compute_q_values(batch)
