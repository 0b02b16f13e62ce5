"""Solve a user's own problem by a named method, and check the plan.

- `matrix` solves a cost matrix or a list of pairs.
- `fleet` solves a fleet of vehicles with its requests and stations.
- `large_fleet` does that by column generation when a matrix would be too large, and `pricing` finds
  the pairs that it adds.
- `solution` has the result.
"""

from functools import partial
from pathlib import Path

import numpy as np

from data import InputError
from data.matrices.reader import Matrix
from matching.checker import list_faults, matrix_faults
from matching.costs import UNASSIGNED
from matching.methods import solver
from matching.problem import PairsProblem, Problem
from matching.solvers import EXACT_SOLVERS, HEURISTICS
from matching.solvers.heuristics.search import tabu
from matching.solving.fleet import check_fleet, solve_fleet
from matching.solving.matrix import solve_matrix, solve_pairs
from matching.solving.solution import NamedSolver, Solution

# Heuristics and networks look at every open pair for each one that they take, so they are slow on
# large matrices.
MAX_HEURISTIC_CELLS = 4_000_000
MAX_NETWORK_CELLS = 1_000_000


def solve(
    problem: Problem,
    method: str = "jvc",
    seed: int = 0,
    model: Path | str | None = None,
) -> Solution:
    """Who goes where, once an independent check has passed the plan.

    Args:
        problem: From `load`.
        method: A solver or a network. The default is exact.
        seed: The seed of every random draw.
        model: A trained network, for a method that uses one.
    """
    chosen = _named_solver(method, Path(model) if model else None, seed)
    if isinstance(problem, Matrix):
        return solve_matrix(problem, chosen)
    if isinstance(problem, PairsProblem):
        return solve_pairs(problem, chosen)
    return solve_fleet(problem.fleet, problem.rules, chosen, problem.roads)


def faults(problem: Problem, solution: Solution) -> list[str]:
    """What the independent check finds wrong with a solution; nothing if it is feasible."""
    if isinstance(problem, Matrix):
        return list(matrix_faults(problem.values, solution.pairs))
    if isinstance(problem, PairsProblem):
        return list(list_faults(problem.pairs, solution.pairs))
    columns = dict(solution.pairs)
    goes_to = [columns.get(row, UNASSIGNED) for row in range(len(problem.fleet.vehicles))]
    return check_fleet(*problem, np.array(goes_to)).faults[0]


def _named_solver(name: str, model: Path | None, seed: int) -> NamedSolver:
    if model and name in (*EXACT_SOLVERS, *HEURISTICS):
        raise InputError(f"{name} takes no `model`; name a network, as in `method='pgn'`")
    chosen = partial(tabu, seed=seed) if name == "tabu" else solver(name, model)
    if name in EXACT_SOLVERS:
        return NamedSolver(name, chosen)
    if name in HEURISTICS:
        return NamedSolver(name, chosen, MAX_HEURISTIC_CELLS)
    return NamedSolver(name, chosen, MAX_NETWORK_CELLS)
