"""The interface of a search problem: it proposes a move, gives its change in cost, applies it."""

from sim.search.draws import below, chance, random_state
from sim.search.problem import (
    NO_MOVE,
    Effort,
    SearchProblem,
    SearchState,
    apply,
    cost,
    propose,
    violations,
)

__all__ = [
    "NO_MOVE",
    "Effort",
    "SearchProblem",
    "SearchState",
    "apply",
    "below",
    "chance",
    "cost",
    "propose",
    "random_state",
    "violations",
]
