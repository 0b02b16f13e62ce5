"""The Q-network in torch, as an RLlib module. `sim.terminal.policies.q_values` is its export."""

import copy
from typing import Any, cast

import numpy as np
import torch
from ray.rllib.core.rl_module.apis import QNetAPI, TargetNetworkAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor, nn

from sim.terminal.policies.observation import Design
from sim.terminal.policies.q_values import layer_sizes
from sim.terminal.state import NONE


class QNetwork(nn.Module):
    def __init__(self, design: Design, cranes: int) -> None:
        super().__init__()
        self.design = design
        sizes = layer_sizes(design, cranes)
        self.layers = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})
        self.cranes, self.actions = cranes, len(design.actions(cranes))

    def forward(self, observations: Tensor) -> Tensor:
        inputs, picks = observations[:, : -self.actions], observations[:, -self.actions :].long()
        allowed = picks != NONE
        if self.design.shape == "set":
            scores, mean_score, value = self._set_scores(inputs, picks)
        else:
            layers = self.layers
            head = layers["head"](layers["second"](layers["first"](inputs).relu()).relu())
            scores, value = head[:, :-1], head[:, -1:]
            mean_score = (scores * allowed).sum(1, keepdim=True) / allowed.sum(1, keepdim=True)
        if self.design.dueling:
            scores = scores + (value - mean_score)
        return scores.masked_fill(~allowed, -torch.inf)

    def _set_scores(self, inputs: Tensor, picks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        layers, design = self.layers, self.design
        queues = inputs.reshape(len(inputs), self.cranes, -1)
        is_open = (queues[:, None, :, 0] > -design.input_range).float()
        mean_of_open = is_open / is_open.sum(2, keepdim=True)
        encoded = layers["first"](queues).relu_()
        mixed = layers["second"](encoded) + layers["context"](mean_of_open @ encoded)
        head = layers["head"](mixed.relu_())
        means = (mean_of_open @ head)[:, 0]
        scores = head[:, :, 0].gather(1, picks.clamp(min=0))
        if design.visions:
            first, plans = len(design.heuristics), means[:, :1] + means[:, 1:-1]
            scores = scores.slice_scatter(plans, 1, first, first + len(design.visions))
        return scores, means[:, :1], means[:, -1:]


def export_weights(state: dict[str, Any], prefix: str = "online.") -> dict[str, np.ndarray]:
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
        config = cast(dict[str, Any], self.model_config)
        self.online = QNetwork(config["design"], config["cranes"])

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
