"""A record of what a trained network chose, and in which states."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rl.dqn.rollouts import record
from sim.decisions import Instances, Network
from sim.decisions.view import NONE


@dataclass(frozen=True)
class ChoiceRecord:
    """A row for each decision that the network made, and none for a GA plan's later steps."""

    actions: list[str]
    credit: np.ndarray  # (decision, action): 1, shared among the actions that agree with the choice
    states: np.ndarray  # (decision, candidate, feature), from -1 to 1; NaN for closed candidates
    episode: np.ndarray
    step: np.ndarray  # the decision's index in its episode

    @classmethod
    def record(cls, network: Network, instances: Instances) -> Self:
        """Play each instance once, without exploring."""
        spec = network.spec
        recording = record(network, instances, np.zeros(instances.size, int))
        chose = recording.steps["action"] != NONE
        observations = recording.observations[chose]
        steps = recording.steps[chose]
        actions = spec.actions(observations.shape[1])

        credited = np.eye(len(actions), dtype=bool)[steps["action"]]
        if spec.shape == "set":
            # A set network gives the same value to all actions that pick the same candidate, so
            # each of them deserves the credit. Only a GA's action stands alone.
            heuristics = len(spec.heuristics)
            called_ga = credited[:, heuristics : spec.first_candidate].any(axis=1)
            direct = np.flatnonzero(~called_ga)
            picked = steps["picked"][direct]
            credited[direct, :heuristics] = observations[direct, picked, spec.inputs : -1]
            if spec.queues:
                credited[direct, spec.first_candidate + picked] = True
        credit = credited / credited.sum(axis=1, keepdims=True)

        features = observations[:, :, : len(spec.features)] / spec.input_range
        states = np.where(observations[:, :, -1:], features, np.nan)
        episode, step = recording.positions()
        return cls(actions, credit, states, episode[chose], step[chose])

    def shares(self, where: np.ndarray | slice = slice(None)) -> dict[str, float]:
        """Each action's share of the decisions, or of those that `where` selects."""
        return dict(zip(self.actions, self.credit[where].mean(axis=0).tolist(), strict=True))

    def spectrum(self, action: int, bins: int) -> np.ndarray:
        """A histogram of each feature, over the open candidates of this action's decisions.

        The result has the shape (bin, feature), and each column sums to 1.
        """
        is_open = ~np.isnan(self.states[:, :, 0])
        weights = (self.credit[:, action, None] * is_open)[is_open]
        features = np.clip(self.states[is_open], -1, 1).T
        counts = [np.histogram(values, bins, (-1, 1), weights=weights)[0] for values in features]
        return np.array(counts).T / weights.sum()
