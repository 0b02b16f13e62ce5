"""A simulator for `scaling`. It sleeps as if it were slow, so that two cores can stand for many."""

import time
from collections.abc import Callable

import numpy as np

features = ("price", "risk")
rules = {"cheapest": "price"}

DECISIONS = 10
EPISODE_S, SPREAD = 0.2, 0.3  # the mean time of an episode, and the deviation of its logarithm


def simulate(decide: Callable[[np.ndarray], int], rng: np.random.Generator) -> float:
    time.sleep(EPISODE_S * rng.lognormal(-(SPREAD**2) / 2, SPREAD))
    offers = rng.random((DECISIONS, 3, len(features)))
    return float(sum(rows[decide(rows)].sum() for rows in offers))
