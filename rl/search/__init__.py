"""Selection hyper-heuristics for any `sim.search.SearchProblem`: `solve(problem, seconds=1)`.

A selection hyper-heuristic is a local search that repeats three steps: select a kind of move,
propose a move of that kind, and accept or reject it. One such sequence of solutions is a chain.

- `method` describes a hyper-heuristic, as a choice among the parts below.
- `select` has the rules that select a move, and `accept` those that accept one.
- `control` has controllers, which adapt the mix of moves and the temperature as a search runs.
- `stop` has budgets.
- `chain` is the compiled inner loop, and `searcher` drives one chain through its budget.
- `population` shares the chains among several solutions, and `solving` runs it all on threads.
- `own` searches a user's problem, of which it has to measure the scale and the moves' times.
- `training` trains a controller by reinforcement learning.
"""

from rl.search.accept import Acceptance, Scale, scale_of
from rl.search.method import HyperHeuristic
from rl.search.searcher import Searcher
from rl.search.solving import SearchResult, solve
from rl.search.stop import Budget

__all__ = [
    "Acceptance",
    "Budget",
    "HyperHeuristic",
    "Scale",
    "SearchResult",
    "Searcher",
    "scale_of",
    "solve",
]
