"""The step that the Hungarian method and JVC have in common."""

from data.compiled import inner_kernel
from matching.costs import UNASSIGNED
from matching.instances import Integers


@inner_kernel
def augment(column: int, parent_row: Integers, row_of: Integers, column_of: Integers) -> None:
    """Flip the alternating path from a free column back to its unassigned row."""
    while column != UNASSIGNED:
        row = parent_row[column]
        row_of[column] = row
        column, column_of[row] = column_of[row], column
