"""Take one offer in each round. It costs its price and its fee, and each rule sees only one."""

from typing import ClassVar

import gymnasium as gym
import numpy as np

ROUNDS, OFFERS = 5, 6


class Offers(gym.Env):
    features = ("price", "fee")
    rules: ClassVar = {"cheapest": "price", "lowest-fee": "fee"}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.offers, self.round = self.np_random.random((ROUNDS, OFFERS, 2)), 0
        return self.offers[0], self.info()

    def step(self, row):
        assert self.info()["action_mask"][row]
        cost = self.offers[self.round, row].sum()
        self.round += 1
        return self.offers[self.round % ROUNDS], -cost, self.round == ROUNDS, False, self.info()

    def info(self):
        return {"action_mask": np.arange(OFFERS) != self.round}
