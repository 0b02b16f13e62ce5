"""Online bin packing, as a plain Gymnasium environment: heuray train examples/bin_packing.py"""

from typing import ClassVar

import gymnasium as gym
import numpy as np

CAPACITY, ITEMS, SIZES = 9, 100, (2, 3)  # the small bins of Balaji et al., arXiv:1911.10641


class BinPacking(gym.Env):
    """Items arrive one by one. A candidate is an open bin with room for the item, or a new bin."""

    features = ("item", "room", "left", "is_new", "age", "to_come")
    rules: ClassVar = {"first-fit": "-age", "best-fit": "left", "worst-fit": "10 * is_new - left"}
    observation_space = gym.spaces.Box(-np.inf, np.inf, (ITEMS, len(features)))
    action_space = gym.spaces.Discrete(ITEMS)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.items = self.np_random.choice(SIZES, ITEMS + 1)
        self.room = np.full(ITEMS, float(CAPACITY))
        self.packed = self.bins = 0
        return self.observe()

    def step(self, action):
        is_new = action == self.bins
        self.room[action] -= self.items[self.packed]
        self.packed, self.bins = self.packed + 1, self.bins + is_new
        observation, info = self.observe()
        return observation, -float(is_new), self.packed == ITEMS, False, info

    def observe(self):
        item, age = self.items[self.packed], self.bins - np.arange(ITEMS)
        columns = item, self.room, self.room - item, age == 0, age, ITEMS - self.packed
        observation = np.empty((ITEMS, len(self.features)), np.float32)
        for index, column in enumerate(columns):
            observation[:, index] = column
        return observation, {"action_mask": (age >= 0) & (self.room >= item)}
