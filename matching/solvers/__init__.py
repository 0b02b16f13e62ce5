"""Solvers that need no training. A trained network is a `Solver` too."""

from collections.abc import Callable

from matching.costs import CostMatrices
from matching.instances import Integers
from matching.solvers.dense.batch import solve_batch
from matching.solvers.dense.hungarian import hungarian
from matching.solvers.dense.jvc import jvc
from matching.solvers.heuristics.construction import greedy, k_regret, vogel
from matching.solvers.heuristics.search import local_search, tabu
from matching.solvers.programmes import cbc, cplex, highs, is_installed, or_tools

__all__ = [
    "EXACT_SOLVERS",
    "HEURISTICS",
    "SOLVERS",
    "Solver",
    "installed_solvers",
    "jvc",
    "solve_batch",
]

Solver = Callable[[CostMatrices], Integers]
"""Gives each row of each matrix its column, or UNASSIGNED, on one thread."""

HEURISTICS: dict[str, Solver] = {
    "greedy": greedy,
    "k-regret": k_regret,
    "vogel": vogel,
    "tabu": tabu,
    "local-search": local_search,
}
EXACT_SOLVERS: dict[str, Solver] = {
    "hungarian": hungarian,
    "jvc": jvc,
    "cbc": cbc,
    "highs": highs,
    "cplex": cplex,
    "or-tools": or_tools,
}
SOLVERS = HEURISTICS | EXACT_SOLVERS


def installed_solvers() -> list[str]:
    """The names in SOLVERS that can run here. The others raise an `InputError` when called."""
    return [name for name in SOLVERS if is_installed(name)]
