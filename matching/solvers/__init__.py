"""Solvers that need no training. A trained network is a `Solver` too."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from matching.costs import CostMatrices
from matching.instances import Integers
from matching.solvers.cbc import cbc
from matching.solvers.construction import greedy, k_regret, vogel
from matching.solvers.hungarian import hungarian
from matching.solvers.jvc import jvc
from matching.solvers.search import local_search, tabu

Solver = Callable[[CostMatrices], Integers]
"""Gives each row of each matrix its column, or UNASSIGNED."""

HEURISTICS: dict[str, Solver] = {
    "greedy": greedy,
    "k-regret": k_regret,
    "vogel": vogel,
    "tabu": tabu,
    "local-search": local_search,
}
EXACT_SOLVERS: dict[str, Solver] = {"hungarian": hungarian, "jvc": jvc, "cbc": cbc}
SOLVERS = HEURISTICS | EXACT_SOLVERS


def solve_batch(costs: ArrayLike) -> Integers:
    """Solve (batch, rows, columns) matrices exactly: most pairs, then least cost.

    `inf` forbids a pair. Returns each row's column, or -1.
    """
    return jvc(CostMatrices.bare(costs))
