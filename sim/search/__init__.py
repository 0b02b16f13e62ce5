"""The interface between a local search problem and the hyper-heuristics of `rl.search`.

- `problem` has what a problem must provide: propose a move, give its change in cost, apply it.
- `draws` has the fast random numbers that a problem's kernels use.
- `own` reads a problem from a user's file.
"""

from data.compiled import kernel
from sim.search.draws import below, chance, random_state
from sim.search.own import KernelSearch, OwnSearch, PlainSearch, read_search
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
    "KernelSearch",
    "OwnSearch",
    "PlainSearch",
    "SearchProblem",
    "SearchState",
    "apply",
    "below",
    "chance",
    "cost",
    "kernel",
    "propose",
    "random_state",
    "read_search",
    "violations",
]
