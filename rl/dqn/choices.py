"""A record of what a trained network chose, and in which states."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rl.dqn.rollouts import record
from sim.decisions import Instances, Network
from sim.decisions.view import NONE


@dataclass(frozen=True)
class Choices:
    """One row for each decision that the network made; the steps inside a GA's plan are not."""

    actions: list[str]
    credit: np.ndarray  # (decision, action); each row sums to 1
    states: np.ndarray  # (decision, candidate, feature), from -1 to 1; NaN for closed candidates
    episode: np.ndarray
    step: np.ndarray  # the decisions of its episode before it

    @classmethod
    def record(cls, network: Network, instances: Instances) -> Self:
        played, spec = record(network, instances, np.zeros((instances.size, 1), int)), network.spec
        chose = played.steps["action"] != NONE
        rows, steps = played.observations[chose], played.steps[chose]
        actions = spec.actions(rows.shape[1])
        credit = np.eye(len(actions), dtype=bool)[steps["action"]]
        if spec.shape == "set":  # it values alike all actions that pick the same candidate
            [single] = np.nonzero(
                ~credit[:, len(spec.heuristics) : spec.first_candidate].any(axis=1)
            )
            picked = steps["picked"][single]
            credit[single, : len(spec.heuristics)] = rows[single, picked, spec.inputs : -1]
            if spec.queues:
                credit[single, spec.first_candidate + picked] = True
        features = rows[:, :, : len(spec.features)] / spec.input_range
        states = np.where(rows[:, :, -1:], features, np.nan)
        episode, step = played.places()
        shares = credit / credit.sum(axis=1, keepdims=True)
        return cls(actions, shares, states, episode[chose], step[chose])

    def shares(self, where: np.ndarray | slice = slice(None)) -> dict[str, float]:
        return dict(zip(self.actions, self.credit[where].mean(axis=0).tolist(), strict=True))

    def spectrum(self, action: int, bins: int) -> np.ndarray:
        """(bin, feature): the spread of the open candidates' features under this action."""
        is_open = ~np.isnan(self.states[:, :, 0])
        weights = (self.credit[:, action, None] * is_open)[is_open]
        features = np.clip(self.states[is_open], -1, 1).T
        counts = [np.histogram(values, bins, (-1, 1), weights=weights)[0] for values in features]
        return np.array(counts).T / weights.sum()
