"""The exact solver for sparse problems, in which only the allowed pairs are listed.

- `graph` holds the pairs in compressed sparse row form.
- `optimum` solves a whole graph, with the help of the three modules below.
- `paths` adds one row at a time to an optimal matching, along a shortest augmenting path.
- `auction` finds nearly optimal prices, which make those paths short.
- `decomposition` splits a graph into two parts, in each of which one side can be fully matched.
"""

from matching.solvers.sparse.graph import Graph
from matching.solvers.sparse.optimum import best_total, most_pairs
from matching.solvers.sparse.paths import Market, add_row, new_market

__all__ = ["Graph", "Market", "add_row", "best_total", "most_pairs", "new_market"]
