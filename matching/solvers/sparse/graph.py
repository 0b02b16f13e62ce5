"""A bipartite graph of the allowed pairs and their costs, in compressed sparse row form."""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from matching.instances import Flags, Floats, Integers
from matching.solvers.sparse.paths import Indices

# Python hears Ctrl-C only between kernels, so a long one returns after reading this many pairs.
PAIRS_PER_CALL = 4_000_000


class Graph(NamedTuple):
    """Row r has the pairs `starts[r]:starts[r + 1]` of `columns` and `costs`. None is repeated."""

    starts: Integers
    columns: Indices
    costs: Floats
    width: int  # the number of columns

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def of(
        cls, rows: np.ndarray, columns: np.ndarray, costs: Floats, shape: tuple[int, int]
    ) -> "Graph":
        """Build the graph from pairs in any order."""
        listed = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
        starts, columns, costs = _sort_by_row(*listed, np.ascontiguousarray(costs), shape[0])
        return cls(starts, columns, costs, shape[1])

    def rows(self) -> Indices:
        """The row of each pair."""
        return np.repeat(np.arange(self.height, dtype=np.int32), np.diff(self.starts))

    def transposed(self) -> "Graph":
        return Graph.of(self.columns, self.rows(), self.costs, (self.width, self.height))

    def only(self, kept: Flags) -> "Graph":
        """The graph of the pairs for which `kept` is true. Its shape stays the same."""
        places = np.flatnonzero(kept)
        starts = np.searchsorted(places, self.starts)
        return Graph(starts, self.columns[places], self.costs[places], self.width)


@kernel
def _sort_by_row(
    rows: Indices, columns: Indices, costs: Floats, height: int
) -> tuple[Integers, Indices, Floats]:
    """Group the pairs by row with a counting sort, and return a `Graph`'s three arrays."""
    starts = np.zeros(height + 2, np.int64)
    for row in rows:
        starts[row + 2] += 1
    for row in range(height):
        starts[row + 2] += starts[row + 1]
    sorted_columns, sorted_costs = np.empty_like(columns), np.empty_like(costs)
    for pair in range(len(rows)):
        place = starts[rows[pair] + 1]
        starts[rows[pair] + 1] += 1
        sorted_columns[place], sorted_costs[place] = columns[pair], costs[pair]
    return starts[:-1], sorted_columns, sorted_costs


@kernel
def find_pairs(graph: Graph, column_of: Integers) -> Integers:
    """For each row, the index of its pair with that column, or -1."""
    found = np.empty_like(column_of)
    for row in range(len(column_of)):
        found[row] = -1
        for pair in range(graph.starts[row], graph.starts[row + 1]):
            if graph.columns[pair] == column_of[row]:
                found[row] = pair
                break
    return found


def inverse(column_of: np.ndarray, width: int) -> Integers:
    """Turn each row's column into each column's row, which is -1 for a free column."""
    row_of, matched = np.full(width, -1), np.flatnonzero(column_of >= 0)
    row_of[column_of[matched]] = matched
    return row_of
