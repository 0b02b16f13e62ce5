"""A network that learns plans' costs online, to spare simulations."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from rl.ga.search import Costs

SIMULATED_SHARE = 0.3
RECHECKED = 5
LEARNING_RATE, STEPS = 0.01, 2  # after each generation
COST_UNIT = 200.0


class Surrogate:
    """Reads a plan's genes, one-hot and padded. It lives for one episode."""

    def __init__(self, hidden: tuple[int, ...], longest: int, candidates: int, seed: int) -> None:
        torch.set_num_threads(1)
        self._longest, self._candidates = longest, candidates
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            layers = [nn.Linear(*size) for size in pairwise((longest * candidates, *hidden, 1))]
        self._network = nn.Sequential(*[p for layer in layers for p in (layer, nn.ReLU())][:-1])
        self._optimiser = torch.optim.Adam(self._network.parameters(), LEARNING_RATE, fused=True)

    def assist(self, simulate: Costs) -> None:
        """Start on a new state. Its costs have another level, so the old examples are dropped."""
        self._simulate = simulate
        self._plans: list[np.ndarray] = []
        self._costs = np.empty(0)

    def costs(self, plans: np.ndarray) -> np.ndarray:
        """Simulate the first 30%, learn from them, and predict the rest. Order is random."""
        count = _simulated(plans)
        true = self._simulate(plans[:count])
        self._plans.append(plans[:count])
        self._costs = np.append(self._costs, true)
        level, inputs = self._costs.mean(), self._encode(np.concatenate(self._plans))
        targets = torch.tensor((self._costs - level) / COST_UNIT, dtype=torch.float32)
        for _ in range(STEPS):
            self._optimiser.zero_grad()
            nn.functional.mse_loss(self._network(inputs)[:, 0], targets).backward()
            self._optimiser.step()
        with torch.no_grad():
            predicted = self._network(self._encode(plans[count:]))[:, 0].numpy()
        return np.append(true, level + COST_UNIT * predicted)

    def shortlist(self, plans: np.ndarray) -> np.ndarray:
        """The plans worth a last simulation: the best simulated so far, and five predicted ones."""
        count = _simulated(plans)
        promising = count + np.argsort(self.costs(plans)[count:], kind="stable")[:RECHECKED]
        return np.vstack([np.concatenate(self._plans)[self._costs.argmin()], plans[promising]])

    def _encode(self, plans: np.ndarray) -> torch.Tensor:
        genes = np.zeros((len(plans), self._longest, self._candidates), np.float32)
        np.put_along_axis(genes[:, : plans.shape[1]], plans[:, :, None], 1, axis=2)
        return torch.from_numpy(genes).flatten(1)


def _simulated(plans: np.ndarray) -> int:
    return math.ceil(SIMULATED_SHARE * len(plans))
