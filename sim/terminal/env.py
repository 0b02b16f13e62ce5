"""The simulator as a Gymnasium environment."""

from typing import Any

import gymnasium as gym
import numpy as np

from sim.terminal.episodes import Episode
from sim.terminal.features import THESIS_FEATURES
from sim.terminal.policies.mch import tune_mch
from sim.terminal.policies.observation import CLOSED, Design, new_observer, observe
from sim.terminal.problem import Problem


class TerminalEnv(gym.Env[np.ndarray, int]):
    """One step is one dispatch, and each reset draws a training instance.

    By default the state is the thesis's four features and the actions are its ten heuristics.
    The reward is minus the crane idle time, in seconds, that accrued since the last decision, so
    an episode's rewards sum to minus `crane_idle_s`. `info["action_mask"]` marks the actions that
    are allowed; any other raises `ValueError`.
    """

    def __init__(self, problem: Problem, design: Design | None = None) -> None:
        design = design or Design(features=THESIS_FEATURES)
        if design.visions:
            raise ValueError("GA actions span several dispatches, and need heuray's own rollouts")
        cranes = problem.terminal.cranes
        self._problem = problem
        self._observer = new_observer(design, tune_mch(problem), problem.terminal, cranes)
        self._actions = len(design.actions(cranes))
        self._observation = np.zeros(design.observation_size(cranes), np.float32)
        self.action_space = gym.spaces.Discrete(self._actions)
        bound = max(design.input_range, cranes, -CLOSED)
        self.observation_space = gym.spaces.Box(-bound, bound, self._observation.shape)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.episode = Episode(self._problem.draw("train", 1, int(self.np_random.integers(2**62))))
        self.episode.advance()
        return self._observe()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        before_s = self.episode.accrued_idle_s()
        self.episode.dispatch(int(self._observation[-self._actions :][action]))
        done = not self.episode.advance()
        observation, info = self._observe(done)
        return observation, before_s - self.episode.accrued_idle_s(), done, False, info

    def _observe(self, done: bool = False) -> tuple[np.ndarray, dict[str, Any]]:
        if not done:
            observe(self._observer, self.episode.terminal, self.episode.state, self._observation)
        info = {"action_mask": self._observation[-self._actions :] >= 0}
        return self._observation.copy(), info
