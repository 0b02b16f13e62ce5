"""Rules that score a queue by a weighted sum of a few features, and take the lowest.

They are the fastest rules that are any good, so they drive imagined shifts.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.episodes import rule
from sim.terminal.features import Queue, describe, survey
from sim.terminal.model import Terminal
from sim.terminal.state import NONE, State, remaining


class WeightedRule(NamedTuple):
    """Weights beside that of `empty_s`, which is 1."""

    assigned: float = 0.0
    truck_wait_s: float = 0.0
    yard_wait_s: float = 0.0
    starves_s: float = 0.0
    lead_s: float = 0.0
    loaded_s: float = 0.0
    loading: float = 0.0


# Fitted by examples/own_method.py, and rounded.
LEAST_WAIT = WeightedRule(
    truck_wait_s=0.6, yard_wait_s=0.45, starves_s=0.1, lead_s=0.1, loaded_s=-0.1, loading=-43.0
)
WEIGHTED_RULES = {
    "fewest-trucks": WeightedRule(assigned=1e7),  # the nearest, among equals
    "least-wait": LEAST_WAIT,
}


@inner_kernel
def weighted_score(weights: WeightedRule, queue: Queue) -> float:
    return (
        queue.empty_s
        + weights.assigned * queue.assigned
        + weights.truck_wait_s * queue.truck_wait_s
        + weights.yard_wait_s * queue.yard_wait_s
        + weights.starves_s * queue.starves_s
        + weights.lead_s * queue.lead_s
        + weights.loaded_s * queue.loaded_s
        + weights.loading * queue.loading
    )


@rule.register(WeightedRule)
@inner_kernel
def choose_weighted(weights: WeightedRule, terminal: Terminal, state: State) -> int:
    overall, best, best_score = survey(terminal, state), NONE, np.inf
    for crane in range(len(state.cranes)):
        if remaining(terminal, state, crane):
            score = weighted_score(weights, describe(terminal, state, overall, crane))
            if score < best_score:
                best, best_score = crane, score
    return best
