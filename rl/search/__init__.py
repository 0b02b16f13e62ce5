"""Selection hyper-heuristics for any `sim.search.SearchProblem`: `solve(problem, seconds=1)`."""

from rl.search.accept import Acceptance, Scale, scale_of
from rl.search.method import Method
from rl.search.searcher import Searcher
from rl.search.solving import Result, solve
from rl.search.stop import Budget

__all__ = ["Acceptance", "Budget", "Method", "Result", "Scale", "Searcher", "scale_of", "solve"]
