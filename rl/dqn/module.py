"""The Q-network in torch, as an RLlib module. `sim.decisions.q_values` is its export."""

import copy
from typing import Any, cast

import numpy as np
import torch
from ray.rllib.core.rl_module.apis import QNetAPI, TargetNetworkAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor, nn

from sim.decisions import Network, QNetworkSpec
from sim.decisions.q_values import Weights


class QNetwork(nn.Module):
    def __init__(self, spec: QNetworkSpec, weights: Weights) -> None:
        super().__init__()
        self.spec, self.layers = spec, nn.ModuleDict()
        for name in spec.layer_sizes(1):
            self.layers[name] = layer = nn.Linear(1, 1, device="meta")
            layer.weight = nn.Parameter(torch.from_numpy(weights[name][:-1].T.copy()))
            layer.bias = nn.Parameter(torch.from_numpy(weights[name][-1].copy()))

    def forward(self, observations: Tensor) -> Tensor:
        """From (batch, candidate, width) to Q-values by action; minus infinity for closed ones."""
        spec, is_open = self.spec, observations[:, :, -1]
        forward = self._set_values if spec.shape == "set" else self._flat_values
        values = forward(observations[:, :, : spec.inputs], observations[:, :, spec.inputs :])
        if not (spec.queues and spec.masked):
            return values
        return values.masked_fill(
            nn.functional.pad(is_open == 0, (spec.first_candidate, 0)), -torch.inf
        )

    def _flat_values(self, inputs: Tensor, flags: Tensor) -> Tensor:
        layers = self.layers
        head = layers["head"](layers["second"](layers["first"](inputs.flatten(1)).relu()).relu())
        scores, value = head[:, :-1], head[:, -1:]
        return scores + (value - scores.mean(1, keepdim=True)) if self.spec.dueling else scores

    def _set_values(self, inputs: Tensor, flags: Tensor) -> Tensor:
        layers, spec, is_open = self.layers, self.spec, flags[:, None, :, -1]
        mean_of_open = is_open / is_open.sum(2, keepdim=True)
        encoded = layers["first"](inputs).relu_()
        mixed = layers["second"](encoded) + layers["context"](mean_of_open @ encoded)
        head = layers["head"](mixed.relu_())
        scores, means = head[:, :, 0], (mean_of_open @ head)[:, 0]
        parts = [(scores[:, :, None] * flags[:, :, :-1]).sum(1)] if spec.heuristics else []
        parts += [means[:, :1] + means[:, 1:-1]] if spec.visions else []
        parts += [scores] if spec.queues else []
        values = torch.cat(parts, 1) if len(parts) > 1 else parts[0]
        return values + (means[:, -1:] - means[:, :1]) if spec.dueling else values


def export_weights(state: dict[str, Any], prefix: str = "online.") -> Weights:
    """The layers of a module's state, in the form that `Network` takes."""
    names = [key.split(".")[-2] for key in state if key.startswith(prefix) and "bias" in key]
    return {
        name: np.vstack(
            [state[f"{prefix}layers.{name}.weight"].T, state[f"{prefix}layers.{name}.bias"]]
        ).copy(order="C")
        for name in names
    }


class QModule(TorchRLModule, QNetAPI, TargetNetworkAPI):
    def setup(self) -> None:
        network: Network = cast(dict[str, Any], self.model_config)["network"]
        self.online = QNetwork(network.spec, network.weights)

    def make_target_networks(self) -> None:
        self.target = copy.deepcopy(self.online).requires_grad_(False)

    def get_target_network_pairs(self) -> list[tuple[Any, Any]]:
        return [(self.online, self.target)]

    def compute_q_values(self, batch: dict[str, Any]) -> dict[str, Any]:
        return {"qf_preds": self.online(batch["obs"])}

    def forward_target(self, batch: dict[str, Any]) -> dict[str, Any]:
        return {"qf_preds": self.target(batch["obs"])}

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        return {"actions": self.online(batch["obs"]).argmax(1)}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        with torch.no_grad():
            ahead = {
                "qf_next_preds": self.online(batch["new_obs"]),
                "qf_target_next_preds": self.target(batch["new_obs"]),
            }
        return self.compute_q_values(batch) | ahead
