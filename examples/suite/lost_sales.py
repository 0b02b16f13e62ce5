"""Lost-sales inventory with a lead time, as in Zipkin (2008).

heuray train examples/suite/lost_sales.py --horizon 1000 --warm-up 50 --set lead_time=3

Each day an earlier order arrives, a new one is placed, and demand is met from stock or lost. Each
unit left over costs 1, and each unit lost costs the penalty.
"""

from typing import NamedTuple

import numpy as np

from sim.decisions import CompiledProblem, kernel

MEAN_DEMAND = 5
DAYS = 1100  # of demand that is drawn, which bounds the horizon


class Store(NamedTuple):
    demand: np.ndarray  # by day
    pipeline: np.ndarray  # the stock, and then what arrives on each of the next days
    penalty: float
    day: np.ndarray

    @kernel(allocates=False)
    def observe(self, observation, mask):
        """A candidate is the size of today's order."""
        position, left = self.pipeline.sum(), 0.0
        for arriving in self.pipeline:  # the stock when the order arrives, if demand is average
            left = max(0.0, left + arriving - MEAN_DEMAND)
        for order in range(len(mask)):
            observation[order, 0] = order
            observation[order, 1] = position + order
            observation[order, 2] = left + order
            for day in range(len(self.pipeline)):
                observation[order, 3 + day] = self.pipeline[day]
        mask[:] = self.day[0] < len(self.demand)

    @kernel(allocates=False)
    def step(self, order):
        surplus = self.pipeline[0] - self.demand[self.day[0]]
        self.day[0] += 1
        for day in range(len(self.pipeline) - 1):
            self.pipeline[day] = self.pipeline[day + 1]
        self.pipeline[-1] = order
        self.pipeline[0] += max(0.0, surplus)
        return surplus if surplus > 0 else -self.penalty * surplus


class LostSales(CompiledProblem):
    def __init__(self, lead_time=3, penalty=9, demand="poisson"):
        if demand not in ("poisson", "geometric"):
            raise ValueError("demand must be poisson or geometric")
        self.lead_time, self.penalty, self.demand = lead_time, float(penalty), demand
        arrivals = (f"due_in_{day}" for day in range(1, lead_time))
        self.features = ("order", "position", "on_arrival", "stock", *arrivals)
        # No good order exceeds what a newsvendor would buy for one day.
        days = self.demands(np.random.default_rng(0), (100_000, lead_time + 1))
        share = penalty / (penalty + 1)
        self.most_candidates = 1 + int(np.quantile(days[:, 0], share))
        highest = int(np.quantile(days.sum(axis=1), share))
        spacing = 1 if demand == "poisson" else 2
        levels = range(max(1, highest - 7 * spacing), highest + 1, spacing)
        self.rules = {f"base-stock-{level}": f"abs(position - {level})" for level in levels}

    def demands(self, rng, shape):
        if self.demand == "poisson":
            return rng.poisson(MEAN_DEMAND, shape).astype(float)
        return rng.geometric(1 / (1 + MEAN_DEMAND), shape) - 1.0

    def reset(self, rng):
        empty = np.zeros(self.lead_time)
        return Store(self.demands(rng, DAYS), empty, self.penalty, np.zeros(1, np.int64))

    def redraw(self, state, rng):
        state.demand[:] = self.demands(rng, DAYS)
