"""Solve a bare cost matrix, check the plan, and say why a row has no column."""

import math
from collections.abc import Iterator

import numpy as np

from data import InputError
from data.matrices import Matrix
from matching.checker import matrix_faults
from matching.costs import CostMatrices
from matching.instances import Floats
from matching.problem import MatrixProblem
from matching.solving.solution import Line, Method, Solution, pairs_of

DWARFING = 1e9  # beside a cost this many times greater, a solver's sums lose a cost's last digits

Pairs = list[tuple[int, int]]


def solve_matrix(matrix: Matrix, method: Method) -> Solution:
    problem = matrix if isinstance(matrix, MatrixProblem) else MatrixProblem(**vars(matrix))
    values = problem.values
    method.check_size(*values.shape)
    cost = np.where(values < np.inf, -values, np.inf) if problem.maximize else values
    try:
        pairs = _best_pairs(cost, method, problem.optional_pairs) if cost.size else []
        total = math.fsum(values[pair] for pair in pairs)
    except OverflowError:
        raise InputError("the costs add up to more than a float holds; forbid with inf") from None
    labels = {"row_label": matrix.row_labels, "column_label": matrix.column_labels}
    columns = ["row", "column", *(name for name in labels if labels[name]), "cost", "reason"]
    rows, width = cost.shape
    sentence = (
        f"Pairs: {len(pairs):,} in {rows:,} rows and {width:,} columns. "
        f"{'Worth' if problem.maximize else 'Cost'}: {total:.12g}."
    )
    if _is_dwarfed(cost, pairs):
        sentence += " Some pairs dwarf the rest; if their cost means forbidden, write inf."
    lines = list(_matrix_lines(problem, cost, dict(pairs)))
    return Solution(pairs, total, {}, columns, lines, sentence)


def _best_pairs(cost: Floats, method: Method, optional: bool) -> Pairs:
    def solved(costs: Floats) -> Pairs:
        pairs = pairs_of(method.solver(CostMatrices.bare(costs[None]))[0])
        method.refuse(list(matrix_faults(costs, pairs)))
        return pairs

    if optional:  # a pair that gains nothing stands for no pair
        return [pair for pair in _best_pairs(np.minimum(cost, 0), method, False) if cost[pair] < 0]
    pairs = solved(cost)
    if not _is_dwarfed(cost, pairs):
        return pairs
    # Shrunk, the huge costs still come first, and no longer drown the others.
    size, greatest = np.abs(cost), max(abs(cost[pair]) for pair in pairs)
    is_small = size < greatest / DWARFING
    shrunk_to = 1000 * len(pairs) * size[is_small].max()
    again = solved(np.where(is_small, cost, cost * (shrunk_to / greatest))) if shrunk_to else pairs
    saving = math.fsum([*(cost[pair] for pair in pairs), *(-cost[pair] for pair in again)])
    return again if len(again) == len(pairs) and saving > 0 else pairs


def _is_dwarfed(cost: Floats, pairs: Pairs) -> bool:
    sizes = [abs(cost[pair]) for pair in pairs if cost[pair]]
    return bool(sizes) and min(sizes) < max(sizes) / DWARFING


def _matrix_lines(
    problem: MatrixProblem, cost: Floats, column_of: dict[int, int]
) -> Iterator[Line]:
    for row, values in enumerate(problem.values):
        line: Line = {"row": row}
        if problem.row_labels:
            line["row_label"] = problem.row_labels[row]
        if row not in column_of:
            yield line | {"reason": _why_no_column(cost[row], problem.optional_pairs)}
            continue
        line |= {"column": column_of[row], "cost": float(values[column_of[row]])}
        if problem.column_labels:
            line["column_label"] = problem.column_labels[column_of[row]]
        yield line


def _why_no_column(costs: Floats, optional: bool) -> str:
    if not np.isfinite(costs).any():
        return "no allowed column"
    return "no pair gains" if optional and costs.min() >= 0 else "its columns went to other rows"
