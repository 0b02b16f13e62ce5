"""The interface between a local search problem and the hyper-heuristics of `rl.search`.

- `problem` has what a problem must provide: propose a move, give its change in cost, apply it.
- `draws` has the fast random numbers that a problem's kernels use.
"""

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
