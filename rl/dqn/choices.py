"""A record of what a trained network chose, and in which states."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rl.ga.policies import with_planner
from sim.terminal.episodes import Episode
from sim.terminal.model import CONGESTION_STEP_S, Instances
from sim.terminal.policies.network import Network
from sim.terminal.state import NONE


@dataclass(frozen=True)
class Choices:
    """One row for each decision that the network made; the steps inside a GA's plan are not."""

    actions: list[str]
    credit: np.ndarray  # (decision, action); each row sums to 1
    states: np.ndarray  # (decision, queue, feature), from -1 to 1; NaN for closed queues
    congestion: np.ndarray  # the true level, which the network did not know
    progress: np.ndarray  # the share of tasks dispatched before it

    @classmethod
    def record(cls, network: Network, instances: Instances) -> Self:
        design, policy = network.design, with_planner(network)
        rule = policy.compiled(instances.terminal, keep_steps=True)
        progress = np.arange(len(rule.steps)) / len(rule.steps)
        shifts = []
        for index, levels in enumerate(instances.futures.congestion):
            policy.finish(Episode(instances, index), rule)
            now = np.minimum(rule.steps["now_s"] // CONGESTION_STEP_S, len(levels) - 1).astype(int)
            columns = rule.observations, rule.steps["action"], levels[now], progress
            shifts.append([column[rule.steps["action"] != NONE] for column in columns])
        observations, chosen, congestion, progress = map(np.concatenate, zip(*shifts, strict=True))

        actions = design.actions(rule.observer.cranes)
        inputs, picks = np.split(observations, [-len(actions)], axis=1)
        credit = np.eye(len(actions), dtype=bool)[chosen]
        if design.shape == "set":  # it values alike all actions that pick the same queue
            credit |= (picks == picks[credit][:, None]) & (picks >= 0)
        states = inputs.reshape(len(inputs), rule.observer.cranes, -1) / design.input_range
        states[states[:, :, 0] <= -1 + 1e-6] = np.nan
        return cls(
            actions, credit / credit.sum(axis=1, keepdims=True), states, congestion, progress
        )

    def shares(self, where: np.ndarray | slice = slice(None)) -> dict[str, float]:
        return dict(zip(self.actions, self.credit[where].mean(axis=0).tolist(), strict=True))

    def spectrum(self, action: int, bins: int) -> np.ndarray:
        """(bin, feature): how the open queues' features are spread when this action is chosen."""
        is_open = ~np.isnan(self.states[:, :, 0])
        weights = (self.credit[:, action, None] * is_open)[is_open]
        features = np.clip(self.states[is_open], -1, 1).T
        counts = [np.histogram(values, bins, (-1, 1), weights=weights)[0] for values in features]
        return np.array(counts).T / weights.sum()
