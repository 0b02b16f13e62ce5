"""Any decision problem as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from sim.decisions.agent import Actions, RowActions, hand_over
from sim.decisions.problem import DecisionProblem
from sim.decisions.view import Layout


class DecisionEnv(gym.Env[np.ndarray, Any]):
    """One step is one decision, and each reset draws a training instance.

    The reward is minus the cost that accrued since the last decision. `info["action_mask"]` marks
    the actions that are allowed; any other raises `ValueError`.
    """

    def __init__(
        self, problem: DecisionProblem, actions: Callable[[Layout], Actions] = RowActions
    ) -> None:
        self._problem, self._actions = problem, actions(problem.draw("train", 1).layout)
        bound = self._actions.bound
        self.observation_space = gym.spaces.Box(-bound, bound, self._actions.shape)
        self.action_space = gym.spaces.Discrete(self._actions.count)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        instances = self._problem.draw("train", 1, int(self.np_random.integers(2**62)))
        self.episode = instances.start(0, hand_over(self._actions))
        self.episode.play()
        observation, self._mask = self._actions.observed()
        return observation, {"action_mask": self._mask}

    def action_masks(self) -> np.ndarray:
        """The mask again, where sb3-contrib's MaskablePPO looks for it."""
        return self._mask.astype(bool)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        before = self.episode.cost
        self.episode.take(self._actions.candidate(int(action)))
        if is_over := self.episode.play():
            observation = np.zeros(self._actions.shape, np.float32)
            mask = np.zeros(self._actions.count, np.int8)
        else:
            observation, mask = self._actions.observed()
        self._mask = mask
        return observation, before - self.episode.cost, is_over, False, {"action_mask": mask}
