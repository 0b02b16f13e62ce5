"""Fit a network to labels, by regression on the difference between two candidates' values.

The loss is the Huber loss between Q(pick) - Q(rival) and how much more the rival cost. The labels
stay on the device and no update reads anything back, so that a GPU never waits for the CPU.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.nn.functional import huber_loss

from rl.dqn.module import QNetwork, export_weights
from sim.decisions import Network
from sim.decisions.labels import KEPT_CANDIDATES, Labels

AVERAGING_RATE = 0.02  # the weight of each update in the moving average


class LabelFitter:
    """Holds a ring of the latest labels, and the network that is being fitted to them.

    What it hands out is an exponential moving average of that network's weights (Polyak
    averaging), which is less noisy than the latest ones.
    """

    def __init__(self, network: Network, capacity: int, device: str, huber_delta: float) -> None:
        self._huber_delta = huber_delta
        self._first = network
        self._device = device
        self._online = QNetwork(network.spec, network.weights).to(device)
        self._averaged = QNetwork(network.spec, network.weights).to(device)
        self._optimiser = torch.optim.Adam(self._online.parameters(), capturable=device == "cuda")
        self._capacity = capacity
        self._added = 0
        shape = (capacity, KEPT_CANDIDATES, network.spec.width)
        self._observations = torch.zeros(shape, device=device)
        self._rises = torch.zeros(capacity, device=device)

    @property
    def size(self) -> int:
        """The number of labels that it holds."""
        return min(self._added, self._capacity)

    def add(self, labels: Labels) -> None:
        """Store the labels in place of the oldest."""
        count = min(len(labels.rises), self._capacity)
        rows = (self._added + torch.arange(count, device=self._device)) % self._capacity
        self._observations[rows] = self._on_device(labels.observations[:count])
        self._rises[rows] = self._on_device(labels.rises[:count])
        self._added += count

    def fit(self, updates: int, batch_size: int, rate: float, rng: np.random.Generator) -> None:
        self._optimiser.param_groups[0]["lr"] = rate
        batches = rng.integers(self.size, size=(updates, batch_size))
        for rows in torch.tensor(batches, device=self._device):
            values = self._online(self._observations[rows])
            margins = values[:, 0] - values[:, 1]  # of the pick over its rival
            loss = huber_loss(margins, self._rises[rows], delta=self._huber_delta)
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            self._update_average()

    def network(self) -> Network:
        weights = export_weights(_arrays(self._averaged.state_dict()), prefix="")
        return replace(self._first, weights=weights)

    def state(self) -> dict[str, Any]:
        columns = self._observations, self._rises
        return {
            "networks": [_arrays(each.state_dict()) for each in (self._online, self._averaged)],
            "moments": [_arrays(each) for each in self._optimiser.state_dict()["state"].values()],
            "replay": [column[: self.size].cpu().numpy() for column in columns],
            "added": self._added,
        }

    def restore(self, state: dict[str, Any]) -> None:
        online, averaged = state["networks"]
        self._online.load_state_dict(_tensors(online))
        self._averaged.load_state_dict(_tensors(averaged))
        moments = {index: _tensors(each) for index, each in enumerate(state["moments"])}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
        self.add(Labels(*state["replay"]))
        self._added = state["added"]

    @torch.no_grad()
    def _update_average(self) -> None:
        pairs = zip(self._averaged.parameters(), self._online.parameters(), strict=True)
        for averaged, online in pairs:
            averaged.lerp_(online, AVERAGING_RATE)

    def _on_device(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)


def _arrays(tensors: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
