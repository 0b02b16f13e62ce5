"""Assignment solvers that need no training, and the table of their names.

Every solver has the same goals, in this order: serve the most requests, fill the most station
slots, and spend the least. A trained network is a `Solver` too.

- `dense` has the exact solvers for full matrices: JVC and the Hungarian method.
- `sparse` has the exact solver for lists of allowed pairs.
- `heuristics` has construction heuristics, local search and tabu search.
- `programmes` hands the problem to CBC, HiGHS, CPLEX or OR-Tools.
- `precision` keeps the exact solvers exact when huge and tiny costs are mixed.
"""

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
"""Returns the column of each row of each matrix, or UNASSIGNED. It uses one thread."""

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
