"""Rules that score a queue by a weighted sum of its features, and take the lowest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.episodes import rule
from sim.terminal.features import FEATURES, describe, survey
from sim.terminal.model import Terminal
from sim.terminal.policies.base import Policy
from sim.terminal.state import NONE, State, remaining


class WeightedRule(NamedTuple):
    weights: np.ndarray  # by feature


@rule.register(WeightedRule)
@kernel(allocates=False)
def choose_weighted(weighted: WeightedRule, terminal: Terminal, state: State) -> int:
    overall, best, best_score = survey(terminal, state), NONE, np.inf
    for crane in range(len(state.cranes)):
        if remaining(terminal, state, crane):
            score = _dot(weighted.weights, describe(terminal, state, overall, crane))
            if score < best_score:
                best, best_score = crane, score
    return best


@inner_kernel
def _dot(weights: np.ndarray, features: tuple[float, ...]) -> float:
    total = 0.0
    for index in range(len(features)):
        total += weights[index] * features[index]
    return total


@dataclass(frozen=True)
class Weighted(Policy):
    weights: Mapping[str, float]  # by feature name

    def compiled(self, terminal: Terminal) -> WeightedRule:
        return WeightedRule(self.vector())

    def vector(self) -> np.ndarray:
        return np.array([float(self.weights.get(feature, 0)) for feature in FEATURES])


# Fitted by examples/own_method.py, and rounded.
LEAST_WAIT = Weighted(
    {
        "empty_s": 1,
        "truck_wait_s": 0.6,
        "yard_wait_s": 0.45,
        "starves_s": 0.1,
        "lead_s": 0.1,
        "loaded_s": -0.1,
        "loading": -43,
    }
)
WEIGHTED_RULES = {
    "fewest-trucks": Weighted({"assigned": 1e6, "empty_s": 1}),  # the nearest, among equals
    "least-wait": LEAST_WAIT,
}
