"""The columns that more rows compete for than can be matched (Dulmage and Mendelsohn, 1958).

Every largest matching gives all these columns to the crowded rows, which have no other pairs, and
matches all other rows elsewhere.
"""

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.instances import Flags, Integers
from matching.solvers.sparse.graph import PAIRS_A_CALL, Graph

CROWDED = np.iinfo(np.int64).max


def crowded(graph: Graph) -> tuple[Flags, Flags]:
    """Which rows are crowded, and which columns."""
    column_of, queue = np.full(graph.height, UNASSIGNED), np.empty(graph.height, np.int64)
    row_of, seen_by, via_row = np.full((3, graph.width), UNASSIGNED)
    root = 0
    while root < graph.height:
        root = _match_rows(graph, root, column_of, row_of, seen_by, via_row, queue)
    is_crowded = seen_by == CROWDED
    return np.append(is_crowded, True)[column_of], is_crowded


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
    """Search breadth first from each row. What a failed search met is crowded, and stays so."""
    pairs_read = 0
    for root in range(first, len(column_of)):
        if pairs_read > PAIRS_A_CALL:
            return root
        queue[0], done, queued, free = root, 0, 1, UNASSIGNED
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
            row = row_of[free] = via_row[free]
            column_of[row], free = free, column_of[row]
    return len(column_of)
