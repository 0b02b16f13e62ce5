"""One machine with setups and weighted tardiness. Times are in seconds, and costs in millions."""

from typing import ClassVar

import gymnasium as gym
import numpy as np

JOBS, SETUP_S = 30, 2000.0


class Tardiness(gym.Env):
    features = ("length_s", "weight", "slack_s", "setup_s", "jobs_left")
    rules: ClassVar = {"edd": "slack_s + length_s", "spt": "length_s", "wspt": "length_s / weight"}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        draw = self.np_random
        self.length_s, self.weight = draw.lognormal(8, 0.6, JOBS), draw.integers(1, 11, JOBS)
        self.due_s = draw.uniform(0.1, 1.0, JOBS) * self.length_s.sum()
        self.family, self.waiting = draw.integers(4, size=JOBS), np.ones(JOBS, bool)
        self.now_s, self.set_up_for = 0.0, 0
        return self.observe()

    def step(self, job):
        assert self.waiting[job]
        self.now_s += self.length_s[job] + SETUP_S * (self.family[job] != self.set_up_for)
        self.waiting[job], self.set_up_for = False, self.family[job]
        cost = self.weight[job] * max(0.0, self.now_s - self.due_s[job])
        observation, info = self.observe()
        return observation, -cost, not self.waiting.any(), False, info

    def observe(self):
        slack_s = self.due_s - self.now_s - self.length_s
        setup_s, left = (
            SETUP_S * (self.family != self.set_up_for),
            np.full(JOBS, self.waiting.sum()),
        )
        columns = self.length_s, self.weight, slack_s, setup_s, left
        return np.stack(columns, axis=1), {"action_mask": self.waiting.copy()}
