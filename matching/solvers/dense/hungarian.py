"""The Hungarian method of Kuhn and Munkres, in O(rows² x columns).

Each row and column has a label, which is its dual variable. A pair is tight if its cost equals the
sum of its two labels. For each new row, the method grows an alternating tree along tight pairs
until it reaches a free column. When the tree is stuck, its labels are shifted by the least slack,
which makes one more pair tight.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Flags, Floats, Integers
from matching.solvers.dense.placing import solve_by_rows
from matching.solvers.precision import has_extremes, solve_precisely


class _Tree(NamedTuple):
    row_label: Floats
    column_label: Floats
    row_of: Integers
    slack: Floats  # by column: its least reduced cost from any row of the tree
    parent_row: Integers  # by column: the row that gives that slack
    in_tree: Flags


def hungarian(matrices: CostMatrices) -> Integers:
    return solve_precisely(matrices, partial(solve_by_rows, place_rows=_place_rows))


@kernel
def _place_rows(costs: Floats, priority_rows: int, column_of: Integers, row_of: Integers) -> bool:
    batch, rows, columns = costs.shape
    if has_extremes(costs.ravel()):
        return False
    for index in range(batch):
        tree = _Tree(
            row_label=np.zeros(rows),
            column_label=np.zeros(columns),
            row_of=row_of[index],
            slack=np.empty(columns),
            parent_row=np.empty(columns, np.int64),
            in_tree=np.empty(columns, np.bool_),
        )
        for root in range(rows):
            end = _grow(costs[index], root, tree)
            if end == UNASSIGNED:
                end = _column_of_row_to_drop(root, priority_rows, tree)
            if end != UNASSIGNED:
                _augment(end, tree.parent_row, tree.row_of, column_of[index])
    return True


@inner_kernel
def _grow(cost: Floats, root: int, tree: _Tree) -> int:
    """Grow the tree from an unassigned row to a free column; UNASSIGNED if it reaches none."""
    tree.slack[:] = np.inf
    tree.in_tree[:] = False
    row = root
    while True:
        column = _update_slacks(cost, row, tree)
        if column == UNASSIGNED:
            return column
        _shift_labels(tree.slack[column], root, tree)
        tree.in_tree[column] = True
        row = tree.row_of[column]
        if row == UNASSIGNED:
            return column


@inner_kernel
def _update_slacks(cost: Floats, row: int, tree: _Tree) -> int:
    """Take a new row into account, and return the column outside the tree with the least slack."""
    least, tightest = np.inf, UNASSIGNED
    for column in range(len(tree.slack)):
        if not tree.in_tree[column]:
            reduced = cost[row, column] - tree.row_label[row] - tree.column_label[column]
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


@inner_kernel
def _column_of_row_to_drop(root: int, priority_rows: int, tree: _Tree) -> int:
    """Choose which row of the tree to leave out, and return its column; UNASSIGNED for the root.

    Every pair in the tree is tight, so leaving out a row saves exactly its label. The row that
    saves most is chosen, but a priority row only if the tree has no other.
    """
    weakest, dropped_column = (root < priority_rows, -tree.row_label[root]), UNASSIGNED
    for column in range(len(tree.slack)):
        row = tree.row_of[column]
        if tree.in_tree[column] and (row < priority_rows, -tree.row_label[row]) < weakest:
            weakest, dropped_column = (row < priority_rows, -tree.row_label[row]), column
    return dropped_column


@inner_kernel
def _augment(column: int, parent_row: Integers, row_of: Integers, column_of: Integers) -> None:
    """Flip the alternating path from `column` back to the root. A row that held it loses it."""
    if row_of[column] != UNASSIGNED:
        column_of[row_of[column]] = UNASSIGNED
    while column != UNASSIGNED:
        row = parent_row[column]
        row_of[column] = row
        column, column_of[row] = column_of[row], column
