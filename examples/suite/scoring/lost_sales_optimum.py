"""The exact optimum of a lost-sales case, and how far a policy is from it.

A state is the stock and what arrives on each of the next days. Relative value iteration gives the
optimal long-run cost, and the regret of each order in each state. A policy's excess over the
optimum equals the mean regret of its own orders, which has far less noise than its mean cost.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

MEAN_DEMAND = 5
STORES, DAYS, WARM_UP = 250, 250, 50  # that are simulated to find the mean regret


class Optimum(NamedTuple):
    cost: float
    regrets: np.ndarray  # with an axis for each part of the state, and one for the order


def solve(problem):
    is_poisson, orders = problem.demand == "poisson", problem.most_candidates
    demand = stats.poisson(MEAN_DEMAND) if is_poisson else stats.geom(1 / (1 + MEAN_DEMAND), -1)
    stock = np.arange((problem.lead_time + 1) * MEAN_DEMAND + 2 * orders)  # no good policy has more
    left = demand.pmf(stock[:, None] - stock)  # the chance of going from one stock to another
    left[:, 0] = demand.sf(stock - 1)
    held = left @ stock
    costs = held + problem.penalty * (MEAN_DEMAND - stock + held)
    refilled = np.minimum(stock[:, None] + np.arange(orders), stock[-1])
    values = np.zeros((len(stock), *[orders] * (problem.lead_time - 1)))
    while True:
        by_order = np.tensordot(left, values[refilled], 1)
        by_order += costs.reshape(-1, *[1] * problem.lead_time)
        best = by_order.min(axis=-1)
        gains = best - values
        if np.ptp(gains) < 1e-4:
            return Optimum(float(gains.mean()), by_order - best[..., None])
        values = best - best.flat[0]


def gap_pct(problem, optimum, orders_in):
    """`orders_in` takes a table with a state in each row, and gives the policy's orders."""
    rng, states = np.random.default_rng(0), np.zeros((STORES, problem.lead_time), int)
    regrets = []
    for demands in problem.demands(rng, (DAYS, STORES)).astype(int):
        pipelines = np.c_[states, orders_in(states)]
        places = np.minimum(pipelines, np.subtract(optimum.regrets.shape, 1))
        regrets.append(optimum.regrets[tuple(places.T)].mean())
        states = pipelines[:, 1:]
        states[:, 0] += np.maximum(0, pipelines[:, 0] - demands)
    return float(100 * np.mean(regrets[WARM_UP:]) / optimum.cost)
