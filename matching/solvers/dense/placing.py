"""What the Hungarian method and JVC have in common: they place one row at a time.

Neither needs a penalty for forbidden pairs. When a row can reach no free column, the rows that
it does reach have one column too few, and the one that is least worth keeping is left out. The sets
of rows that can be placed form a matroid, so no later row brings it back.
"""

from collections.abc import Callable

import numpy as np

from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers

PlaceRows = Callable[[Floats, int, Integers, Integers], bool]
"""Takes costs and the number of leading rows that outrank the rest, and fills in each row's column
and each column's row. It returns False if it gave up on an extreme cost."""


def solve_by_rows(matrices: CostMatrices, place_rows: PlaceRows) -> Integers | None:
    """Place the shorter side; or the columns, where requests must outrank slots."""
    batch, rows, columns = matrices.cost.shape
    column_of, row_of = np.full((batch, rows), UNASSIGNED), np.full((batch, columns), UNASSIGNED)
    if places_columns(matrices):
        turned = np.ascontiguousarray(matrices.cost.transpose(0, 2, 1))
        done = place_rows(turned, matrices.request_columns, row_of, column_of)
    else:
        done = place_rows(np.ascontiguousarray(matrices.cost), rows, column_of, row_of)
    return column_of if done else None


def places_columns(matrices: CostMatrices) -> bool:
    _, rows, columns = matrices.cost.shape
    return rows > columns or matrices.request_columns < columns
