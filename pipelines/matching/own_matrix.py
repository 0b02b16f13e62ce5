"""Solve a bare cost matrix, check the plan, and say why a row has no column."""

import math
from collections.abc import Iterator

import numpy as np

from data import InputError
from data.matrices import Matrix
from matching import CostMatrices
from matching.instances import Floats
from pipelines.matching.solution import Line, Method, Solution, pairs_of


def solve_matrix(matrix: Matrix, method: Method) -> Solution:
    cost = matrix.values
    method.check_size(*cost.shape)
    pairs = pairs_of(method.solver(CostMatrices.bare(cost[None]))[0]) if cost.size else []
    method.refuse(list(matrix_faults(cost, pairs)))
    try:
        total = math.fsum(cost[pair] for pair in pairs)
    except OverflowError:
        raise InputError("the costs add up to more than a float holds; forbid with inf") from None
    labels = {"row_label": matrix.row_labels, "column_label": matrix.column_labels}
    columns = ["row", "column", *(name for name in labels if labels[name]), "cost", "reason"]
    rows, width = cost.shape
    sentence = f"Pairs: {len(pairs):,} in {rows:,} rows and {width:,} columns. Cost: {total:.12g}."
    return Solution(pairs, total, {}, columns, list(_matrix_lines(matrix, dict(pairs))), sentence)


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


def _matrix_lines(matrix: Matrix, column_of: dict[int, int]) -> Iterator[Line]:
    for row, costs in enumerate(matrix.values):
        line: Line = {"row": row}
        if matrix.row_labels:
            line["row_label"] = matrix.row_labels[row]
        if row not in column_of:
            some = np.isfinite(costs).any()
            yield line | {
                "reason": "its columns went to other rows" if some else "no allowed column"
            }
            continue
        line |= {"column": column_of[row], "cost": float(costs[column_of[row]])}
        if matrix.column_labels:
            line["column_label"] = matrix.column_labels[column_of[row]]
        yield line
