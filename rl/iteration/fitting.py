"""Fit a network's scores to labels. The labels stay on the device, and no update reads back."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from rl.dqn.module import QNetwork, export_weights
from sim.decisions import Network
from sim.decisions.labels import ROWS, Labels

HUBER = 0.2  # in Q-values; a rollout's error has long tails
AVERAGED = 0.02  # the weight of each update in the network that is handed out


class Fitter:
    def __init__(self, network: Network, capacity: int, device: str) -> None:
        self._first, self._device, self._added = network, device, 0
        self._online, self._mean = (
            QNetwork(network.spec, network.weights).to(device) for _ in range(2)
        )
        self._optimiser = torch.optim.Adam(self._online.parameters(), capturable=device == "cuda")
        shapes = (capacity, ROWS, network.spec.width), (capacity,)
        self._replay = [torch.zeros(shape, device=device) for shape in shapes]

    @property
    def size(self) -> int:
        return min(self._added, len(self._replay[0]))

    def add(self, labels: Labels) -> None:
        """In place of the oldest."""
        count = min(len(labels.rises), len(self._replay[0]))
        rows = (self._added + torch.arange(count, device=self._device)) % len(self._replay[0])
        for column, values in zip(self._replay, labels, strict=True):
            column[rows] = torch.tensor(values[:count], dtype=torch.float32, device=self._device)
        self._added += count

    def fit(self, updates: int, batch_size: int, rate: float, rng: np.random.Generator) -> None:
        self._optimiser.param_groups[0]["lr"] = rate
        for rows in torch.tensor(
            rng.integers(self.size, size=(updates, batch_size)), device=self._device
        ):
            observations, rises = (column[rows] for column in self._replay)
            values = self._online(observations)
            loss = torch.nn.functional.huber_loss(values[:, 0] - values[:, 1], rises, delta=HUBER)
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            with torch.no_grad():
                for mean, online in zip(
                    self._mean.parameters(), self._online.parameters(), strict=True
                ):
                    mean.lerp_(online, AVERAGED)

    def network(self) -> Network:
        return replace(self._first, weights=export_weights(_arrays(self._mean.state_dict()), ""))

    def state(self) -> dict[str, Any]:
        return {
            "networks": [_arrays(each.state_dict()) for each in (self._online, self._mean)],
            "moments": list(map(_arrays, self._optimiser.state_dict()["state"].values())),
            "replay": [column[: self.size].cpu().numpy() for column in self._replay],
            "added": self._added,
        }

    def restore(self, state: dict[str, Any]) -> None:
        for module, arrays in zip((self._online, self._mean), state["networks"], strict=True):
            module.load_state_dict(_tensors(arrays))
        moments = dict(enumerate(map(_tensors, state["moments"])))
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
        self.add(Labels(*state["replay"]))
        self._added = state["added"]


def _arrays(tensors: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
