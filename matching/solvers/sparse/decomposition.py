"""Find the part of a graph that has more rows than columns (Dulmage and Mendelsohn, 1958).

Call a row *crowded* if some maximum matching leaves it out, and call its columns crowded too. Every
maximum matching gives all the crowded columns to crowded rows, and matches all the other rows to
other columns. So the two parts can be solved apart, and in each of them one side is matched in
full.
"""

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.instances import Flags, Integers
from matching.solvers.sparse.graph import PAIRS_PER_CALL, Graph

CROWDED = np.iinfo(np.int64).max  # in `seen_by`, it is above any root, so no search enters again


def find_crowded(graph: Graph) -> tuple[Flags, Flags]:
    """Which rows are crowded, and which columns."""
    column_of = np.full(graph.height, UNASSIGNED)
    queue = np.empty(graph.height, np.int64)
    row_of, seen_by, via_row = np.full((3, graph.width), UNASSIGNED)
    root = 0
    while root < graph.height:
        root = _match_rows(graph, root, column_of, row_of, seen_by, via_row, queue)
    is_crowded = seen_by == CROWDED
    return np.append(is_crowded, True)[column_of], is_crowded  # an unmatched row indexes the True


@kernel(allocates=False)
def _match_rows(
    graph: Graph,
    first: int,
    column_of: Integers,
    row_of: Integers,
    seen_by: Integers,
    via_row: Integers,
    queue: Integers,
) -> int:
    """Extend a maximum matching by the rows from `first` on, and return the next row to add.

    Each row searches breadth first for an augmenting path. If it finds none, all the columns that
    it met are crowded, and they stay so. `seen_by` has the last root that met each column.
    """
    pairs_read = 0
    for root in range(first, len(column_of)):
        if pairs_read > PAIRS_PER_CALL:
            return root
        queue[0] = root
        done, queued = 0, 1
        free = UNASSIGNED
        while done < queued and free == UNASSIGNED:
            row = queue[done]
            done += 1
            pairs_read += graph.starts[row + 1] - graph.starts[row]
            for column in graph.columns[graph.starts[row] : graph.starts[row + 1]]:
                if seen_by[column] < root:
                    seen_by[column], via_row[column] = root, row
                    if row_of[column] == UNASSIGNED:
                        free = column
                        break
                    queue[queued] = row_of[column]
                    queued += 1
        if free == UNASSIGNED:
            for row in queue[1:queued]:
                seen_by[column_of[row]] = CROWDED
        while free != UNASSIGNED:
            row = via_row[free]
            row_of[free] = row
            column_of[row], free = free, column_of[row]
    return len(column_of)
