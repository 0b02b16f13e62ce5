"""Check the plan of a cost matrix or of a list of pairs, with no code from any solver."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from data.matrices.pairs import PairList
from matching.instances import Floats


def matrix_faults(cost: Floats, pairs: list[tuple[int, int]]) -> Iterator[str]:
    """What is wrong with these (row, column) pairs as the plan of a cost matrix."""
    taken = set()
    for row, column in pairs:
        if not (0 <= row < cost.shape[0] and 0 <= column < cost.shape[1]):
            yield f"there is no row {row}, column {column}"
        elif cost[row, column] == math.inf:
            yield f"row {row}, column {column} is forbidden"
        elif column in taken:
            yield f"column {column} is taken twice"
        taken.add(column)


def list_faults(allowed: PairList, pairs: list[tuple[int, int]]) -> Iterator[str]:
    """What is wrong with these (row, column) pairs as the plan of a list of allowed pairs."""
    rows, columns = np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2).T
    for side, taken, size in zip(("row", "column"), (rows, columns), allowed.shape, strict=True):
        unknown = taken[(taken < 0) | (taken >= size)]
        if len(unknown):
            yield f"there is no {side} {unknown[0]}"
            return
        for repeated in np.flatnonzero(np.bincount(taken) > 1):
            yield f"{side} {repeated} is taken twice"
    column_of = np.full(allowed.shape[0], -1)
    column_of[rows] = columns
    has_allowed_pair = np.zeros(allowed.shape[0], bool)
    has_allowed_pair[allowed.rows[column_of[allowed.rows] == allowed.columns]] = True
    for row in rows[~has_allowed_pair[rows]]:
        yield f"row {row}, column {column_of[row]} is forbidden"
