"""Collect small prizes until time runs out. Returns are positive, and episodes vary in length."""

from typing import ClassVar

import gymnasium as gym
import numpy as np

SITES = 40


class Prizes(gym.Env):
    features = ("way", "prize", "nearby", "time_left")
    rules: ClassVar = {"nearest": "way", "richest": "-prize", "ratio": "way / prize"}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        places = self.np_random.random((SITES, 2)) / 100
        self.ways = np.linalg.norm(places[:, None] - places, axis=2) + 1e-4
        self.closeness = np.exp(-self.ways / 0.0015) - np.diag(
            np.exp(-self.ways.diagonal() / 0.0015)
        )
        self.prize = self.np_random.exponential(1e-3, SITES)
        self.prize[0], self.at, self.time_left = 0.0, 0, 0.025
        return self.observe()

    def step(self, site):
        won, self.prize[site] = self.prize[site], 0.0
        self.time_left, self.at = self.time_left - self.ways[self.at, site], site
        observation, info = self.observe()
        return observation, won, not info["action_mask"].any(), False, info

    def observe(self):
        way, time_left = self.ways[self.at], np.full(SITES, self.time_left)
        observation = np.stack([way, self.prize, self.closeness @ self.prize, time_left], axis=1)
        return observation, {"action_mask": ((self.prize > 0) & (way <= time_left)).astype(np.int8)}
