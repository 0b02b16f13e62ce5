"""Rules that score a queue by a weighted sum of a few features, and take the lowest."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.candidates import is_open, job_count
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import NONE, State
from sim.terminal.episodes import rule
from sim.terminal.features import Queue, describe, summarise_shift

LONGEST_LEAD_S = 600.0  # a crane's lead counts only up to this


class WeightedRule(NamedTuple):
    """The weight of each feature of `Queue` in the score. That of `empty_s` is 1."""

    truck_wait_s: float = 0.0
    yard_wait_s: float = 0.0
    starves_s: float = 0.0
    loaded_s: float = 0.0
    loading: float = 0.0
    lead_s: float = 0.0
    pressure: float = 0.0
    # The weight of `shortage` times the crane's share of the most work. When a lack of trucks sets
    # the ship's departure, finishing some cranes early costs nothing and ends their idle time.
    backlog: float = 0.0
    assigned: float = 0.0
    skips: float = 0.0
    twin: float = 0.0

    def formula(self) -> str:
        """The same score as `weighted_score`, as text."""
        terms = {
            "lead_s": f"min(lead_s, {LONGEST_LEAD_S:g})",
            "backlog": "shortage * work_s / (work_s + lead_s)",
        }
        summands = ["empty_s"]
        for name, weight in self._asdict().items():
            if weight:
                summands.append(f"{weight:g} * {terms.get(name, name)}")
        return " + ".join(summands)


# Rounded from a fit like that of examples/fit_least_wait.py. The optimum is flat, so fits differ.
LEAST_WAIT = WeightedRule(
    truck_wait_s=0.75,
    yard_wait_s=0.41,
    starves_s=0.09,
    loaded_s=-0.1,
    loading=-55.0,
    lead_s=0.15,
    pressure=80.0,
    backlog=1400.0,
    skips=40.0,
)
WEIGHTED_RULES = {
    "fewest-trucks": WeightedRule(assigned=1e7),  # the nearest, among equals
    "least-wait": LEAST_WAIT,
}


@inner_kernel
def weighted_score(weights: WeightedRule, queue: Queue) -> float:
    return (
        queue.empty_s
        + weights.truck_wait_s * queue.truck_wait_s
        + weights.yard_wait_s * queue.yard_wait_s
        + weights.starves_s * queue.starves_s
        + weights.loaded_s * queue.loaded_s
        + weights.loading * queue.loading
        + weights.lead_s * min(queue.lead_s, LONGEST_LEAD_S)
        + weights.pressure * queue.pressure
        + weights.backlog * queue.shortage * queue.work_s / (queue.work_s + queue.lead_s)
        + weights.assigned * queue.assigned
        + weights.skips * queue.skips
        + weights.twin * queue.twin
    )


@inner_kernel
def best_weighted(weights: WeightedRule, terminal: Terminal, state: State, count: int) -> int:
    """The open candidate with the lowest score, among the first `count` candidates."""
    summary = summarise_shift(terminal, state)
    best, best_score = NONE, np.inf
    for candidate in range(count):
        if is_open(terminal, state, candidate):
            score = weighted_score(weights, describe(terminal, state, summary, candidate))
            best = candidate if score < best_score else best
            best_score = min(best_score, score)
    return best


@rule.register(WeightedRule)
@inner_kernel
def choose_weighted(weights: WeightedRule, terminal: Terminal, state: State) -> int:
    return best_weighted(weights, terminal, state, job_count(terminal))


class InTurn(NamedTuple):
    """Least-wait with no job out of turn. That is quicker, so it is the rollouts' base rule."""


IN_TURN = InTurn()


@rule.register(InTurn)
@inner_kernel
def _choose_in_turn(in_turn: InTurn, terminal: Terminal, state: State) -> int:
    return best_weighted(LEAST_WAIT, terminal, state, len(state.cranes))
