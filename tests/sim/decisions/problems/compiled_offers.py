"""The problem of offers.py, as kernels."""

from typing import ClassVar, NamedTuple

import numpy as np

from sim.decisions import CompiledProblem, kernel

ROUNDS, OFFERS = 5, 6


class Market(NamedTuple):
    offers: np.ndarray
    round: np.ndarray

    @kernel
    def observe(self, observation, mask):
        if self.round[0] < ROUNDS:
            for row in range(OFFERS):
                observation[row, 0], observation[row, 1] = self.offers[self.round[0], row]
                mask[row] = row != self.round[0]

    @kernel
    def step(self, row):
        price, fee = self.offers[self.round[0], row]
        self.round[0] += 1
        return price + fee


class Offers(CompiledProblem):
    features = ("price", "fee")
    rules: ClassVar = {"cheapest": "price", "lowest-fee": "fee"}
    most_candidates = OFFERS

    def reset(self, rng):
        return Market(rng.random((ROUNDS, OFFERS, 2)), np.zeros(1, np.int64))
