"""The frame that the Hungarian method and JVC share: both place one row at a time.

Neither needs a penalty cost for forbidden pairs. If a new row can reach no free column, then it and
the rows that it reaches have one column too few, and the row that is least worth keeping is left
out. That choice is final: the sets of rows that can be placed form a matroid, so no later row can
make it worth bringing back.
"""

from collections.abc import Callable

import numpy as np

from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers

PlaceRows = Callable[[Floats, int, Integers, Integers], bool]
"""A kernel that is called as `place_rows(costs, priority_rows, column_of, row_of)`.

It fills in each row's column and each column's row. The first `priority_rows` rows are kept in
preference to the others, whatever they cost. It returns False if it met an extreme cost.
"""


def solve_by_rows(matrices: CostMatrices, place_rows: PlaceRows) -> Integers | None:
    """Run the kernel, on the transposed matrices if it is the columns that are to be placed."""
    batch, rows, columns = matrices.cost.shape
    column_of, row_of = np.full((batch, rows), UNASSIGNED), np.full((batch, columns), UNASSIGNED)
    if places_columns(matrices):
        transposed = np.ascontiguousarray(matrices.cost.transpose(0, 2, 1))
        done = place_rows(transposed, matrices.request_columns, row_of, column_of)
    else:
        done = place_rows(np.ascontiguousarray(matrices.cost), rows, column_of, row_of)
    return column_of if done else None


def places_columns(matrices: CostMatrices) -> bool:
    """Whether to place columns: they are the shorter side, or requests must outrank slots."""
    _, rows, columns = matrices.cost.shape
    return rows > columns or matrices.request_columns < columns
