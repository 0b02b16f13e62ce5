"""A surrogate model for the GA: a network that learns plans' costs online, to spare simulations."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from rl.ga.search import Costs

SIMULATED_SHARE = 0.3  # of each generation; the costs of the other plans are predicted
RECHECKED_PLANS = 5  # with the best predictions, which are simulated before the final choice
LEARNING_RATE = 0.01
UPDATES_PER_GENERATION = 2
COST_UNIT = 200.0  # the network predicts a cost's distance from the mean, in this unit


class Surrogate:
    """A multilayer perceptron, which reads a plan's genes one-hot, padded to `longest` genes."""

    def __init__(self, hidden: tuple[int, ...], longest: int, candidates: int, seed: int) -> None:
        torch.set_num_threads(1)
        self._longest = longest
        self._candidates = candidates
        modules: list[nn.Module] = []
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            for inputs, outputs in pairwise((longest * candidates, *hidden, 1)):
                modules += [nn.Linear(inputs, outputs), nn.ReLU()]
        self._network = nn.Sequential(*modules[:-1])  # the output has no ReLU
        self._optimiser = torch.optim.Adam(self._network.parameters(), LEARNING_RATE, fused=True)

    def assist(self, simulate: Costs) -> None:
        """Start on a new decision, whose plans `simulate` costs.

        The weights are kept. The examples are dropped, since they belong to another state.
        """
        self._simulate = simulate
        self._plans: list[np.ndarray] = []
        self._costs = np.empty(0)

    def costs(self, plans: np.ndarray) -> np.ndarray:
        """Simulate the first plans, learn from them, and predict the costs of the rest.

        The GA's plans come in random order, so the first ones are a fair sample.
        """
        count = _simulated_count(plans)
        simulated = self._simulate(plans[:count])
        self._plans.append(plans[:count])
        self._costs = np.append(self._costs, simulated)
        mean_cost = self._costs.mean()
        inputs = self._encode(np.concatenate(self._plans))
        targets = torch.tensor((self._costs - mean_cost) / COST_UNIT, dtype=torch.float32)
        for _ in range(UPDATES_PER_GENERATION):
            self._optimiser.zero_grad()
            nn.functional.mse_loss(self._network(inputs)[:, 0], targets).backward()
            self._optimiser.step()
        with torch.no_grad():
            predicted = self._network(self._encode(plans[count:]))[:, 0].numpy()
        return np.append(simulated, mean_cost + COST_UNIT * predicted)

    def shortlist(self, plans: np.ndarray) -> np.ndarray:
        """The plans worth a last simulation: the best simulated one, and the best predicted."""
        count = _simulated_count(plans)
        predicted = self.costs(plans)[count:]
        promising = count + np.argsort(predicted, kind="stable")[:RECHECKED_PLANS]
        best_simulated = np.concatenate(self._plans)[self._costs.argmin()]
        return np.vstack([best_simulated, plans[promising]])

    def _encode(self, plans: np.ndarray) -> torch.Tensor:
        genes = np.zeros((len(plans), self._longest, self._candidates), np.float32)
        np.put_along_axis(genes[:, : plans.shape[1]], plans[:, :, None], 1, axis=2)
        return torch.from_numpy(genes).flatten(1)


def _simulated_count(plans: np.ndarray) -> int:
    return math.ceil(SIMULATED_SHARE * len(plans))
