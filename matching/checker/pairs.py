"""Check the plan of a cost matrix or of a list of pairs, with no code from any solver."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from data.matrices.pairs import PairList
from matching.instances import Floats


def matrix_faults(cost: Floats, pairs: list[tuple[int, int]]) -> Iterator[str]:
    """The check of a bare matrix's plan, which shares no code with any solver."""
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
    """The same check, for a list of pairs."""
    rows, columns = np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2).T
    for side, taken, size in zip(("row", "column"), (rows, columns), allowed.shape, strict=True):
        if len(unknown := taken[(taken < 0) | (taken >= size)]):
            yield f"there is no {side} {unknown[0]}"
            return
        yield from (f"{side} {n} is taken twice" for n in np.flatnonzero(np.bincount(taken) > 1))
    column_of, is_listed = np.full(allowed.shape[0], -1), np.zeros(allowed.shape[0], bool)
    column_of[rows] = columns
    is_listed[allowed.rows[column_of[allowed.rows] == allowed.columns]] = True
    yield from (f"row {r}, column {column_of[r]} is forbidden" for r in rows[~is_listed[rows]])
