"""The Hungarian method of Kuhn and Munkres, with slacks, in O(rows² x columns).

It grows an alternating tree along pairs of zero reduced weight. Each time the tree is stuck, it
shifts the labels of the whole tree by the least slack, which opens one more pair.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Flags, Floats, Integers
from matching.solvers.augmenting import augment
from matching.solvers.reduction import solve_reduced


class _Tree(NamedTuple):
    row_label: Floats
    column_label: Floats
    row_of: Integers
    slack: Floats
    parent_row: Integers
    in_tree: Flags


def hungarian(matrices: CostMatrices) -> Integers:
    return solve_reduced(matrices, _assign_rows)


@kernel
def _assign_rows(weights: Floats) -> Integers:
    batch, rows, columns = weights.shape
    column_of = np.full((batch, rows), UNASSIGNED)
    for index in range(batch):
        tree = _Tree(
            row_label=np.zeros(rows),
            column_label=np.zeros(columns),
            row_of=np.full(columns, UNASSIGNED),
            slack=np.empty(columns),
            parent_row=np.empty(columns, np.int64),
            in_tree=np.empty(columns, np.bool_),
        )
        for root in range(rows):
            free_column = _grow(weights[index], root, tree)
            augment(free_column, tree.parent_row, tree.row_of, column_of[index])
    return column_of


@inner_kernel
def _grow(weight: Floats, root: int, tree: _Tree) -> int:
    """Grow the tree from an unassigned row until it reaches a free column."""
    tree.slack[:] = np.inf
    tree.in_tree[:] = False
    row = root
    while True:
        column = _update_slacks(weight, row, tree)
        _shift_labels(tree.slack[column], root, tree)
        tree.in_tree[column] = True
        row = tree.row_of[column]
        if row == UNASSIGNED:
            return column


@inner_kernel
def _update_slacks(weight: Floats, row: int, tree: _Tree) -> int:
    """Take a new row into account, and return the column outside the tree with the least slack."""
    least, tightest = np.inf, UNASSIGNED
    for column in range(len(tree.slack)):
        if not tree.in_tree[column]:
            reduced = weight[row, column] - tree.row_label[row] - tree.column_label[column]
            if reduced < tree.slack[column]:
                tree.slack[column], tree.parent_row[column] = reduced, row
            if tree.slack[column] < least:
                least, tightest = tree.slack[column], column
    return tightest


@inner_kernel
def _shift_labels(amount: float, root: int, tree: _Tree) -> None:
    tree.row_label[root] += amount
    for column in range(len(tree.slack)):
        if tree.in_tree[column]:
            tree.row_label[tree.row_of[column]] += amount
            tree.column_label[column] -= amount
        else:
            tree.slack[column] -= amount
