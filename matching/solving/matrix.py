"""Solve a cost matrix or a list of pairs, check the plan, and say why a row has no column."""

import math
from collections.abc import Callable

import numpy as np

from data import InputError
from data.matrices.reader import Matrix
from data.words import counted
from matching.checker import list_faults, matrix_faults
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers
from matching.problem import MatrixProblem, PairsProblem
from matching.solvers.sparse.graph import Graph, find_pairs
from matching.solvers.sparse.optimum import best_total, most_pairs
from matching.solving.solution import Line, NamedSolver, Solution, pairs_of

# A solver's sums lose the last digits of a cost if they include one this many times greater.
PRECISION_RATIO = 1e9

Choose = Callable[[Floats], Integers]
"""Solves a problem for a flat array of its costs, and returns the indices of the chosen ones."""


def solve_matrix(matrix: Matrix, method: NamedSolver) -> Solution:
    problem = matrix if isinstance(matrix, MatrixProblem) else MatrixProblem(**vars(matrix))
    values, shape = problem.values, problem.values.shape
    method.check_size(*shape)
    cost = np.where(values < np.inf, -values, np.inf) if problem.maximize else values

    def choose(costs: Floats) -> Integers:
        costs = costs.reshape(shape)
        pairs = []
        if costs.size:
            [column_of] = method.solver(CostMatrices.bare(costs[None]))
            pairs = pairs_of(column_of)
        method.raise_if_faulty(list(matrix_faults(costs, pairs)))
        return np.array([row * shape[1] + column for row, column in pairs], np.int64)

    if problem.optional_pairs:
        # Every pair that gains nothing gets the cost 0, and choosing it stands for having no pair.
        chosen = _choose_precisely(choose, np.minimum(cost, 0).ravel())
        chosen = chosen[cost.flat[chosen] < 0]
    else:
        chosen = _choose_precisely(choose, cost.ravel())
    rows, columns = np.divmod(chosen, max(1, shape[1]))
    least_cost = cost.min(axis=1, initial=np.inf)
    return _solution(problem, shape, rows, columns, values[rows, columns], least_cost)


def solve_pairs(problem: PairsProblem, method: NamedSolver) -> Solution:
    rows, columns, values, shape = problem.pairs
    if not method.has_sparse_form:
        method.check_size(*shape)
        matrix = np.full(shape, np.inf)
        matrix[rows, columns] = values
        stated = {name: value for name, value in vars(problem).items() if name != "pairs"}
        return solve_matrix(MatrixProblem(matrix, **stated), method)
    sign = -1 if problem.maximize else 1
    graph = Graph.of(rows, columns, -values if problem.maximize else values, shape)
    best = best_total if problem.optional_pairs else most_pairs

    def choose(costs: Floats) -> Integers:
        found = find_pairs(graph, best(graph._replace(costs=costs)))
        return found[found != UNASSIGNED]

    chosen = _choose_precisely(choose, graph.costs)
    least_cost = np.full(shape[0], np.inf)
    listed = np.flatnonzero(np.diff(graph.starts))  # the rows that have any pair
    least_cost[listed] = np.minimum.reduceat(graph.costs, graph.starts[listed])
    rows = np.searchsorted(graph.starts, chosen, "right") - 1
    columns = graph.columns[chosen]
    solution = _solution(problem, shape, rows, columns, sign * graph.costs[chosen], least_cost)
    method.raise_if_faulty(list(list_faults(problem.pairs, solution.pairs)))
    return solution


def _choose_precisely(choose: Choose, cost: Floats) -> Integers:
    """Solve, and solve again if the plan has to use costs so huge that they hide the others.

    For the second try, the huge costs are scaled down until they only just outweigh the small
    ones. Its plan is kept if it has as many pairs, and is cheaper by the true costs.
    """
    chosen = choose(cost)
    if not _mixes_huge_and_tiny(cost[chosen]):
        return chosen
    magnitude = np.abs(cost)
    greatest = magnitude[chosen].max()
    is_small = magnitude < greatest / PRECISION_RATIO
    scaled_greatest = 1000 * len(chosen) * magnitude[is_small].max()
    if not scaled_greatest:
        return chosen
    again = choose(np.where(is_small, cost, cost * (scaled_greatest / greatest)))
    saving = _total(np.append(cost[chosen], -cost[again]))
    if len(again) == len(chosen) and saving > 0:
        return again
    return chosen


def _mixes_huge_and_tiny(costs: Floats) -> bool:
    sizes = np.abs(costs[costs != 0])
    return bool(len(sizes) and sizes.min() < sizes.max() / PRECISION_RATIO)


def _total(costs: Floats) -> float:
    try:
        return math.fsum(costs.tolist())
    except OverflowError:
        raise InputError("the costs add up to more than a float holds; forbid with inf") from None


def _solution(
    problem: MatrixProblem | PairsProblem,
    shape: tuple[int, ...],
    rows: np.ndarray,
    columns: np.ndarray,
    values: Floats,
    least_cost: Floats,
) -> Solution:
    """Describe the chosen pairs. `least_cost` is by row, and tells why a row has no column."""
    pairs = list(zip(rows.tolist(), columns.tolist(), strict=True))
    total = _total(values)
    sentence = (
        f"Pairs: {len(pairs):,} in {counted(shape[0], 'row')} and {counted(shape[1], 'column')}. "
        f"{'Worth' if problem.maximize else 'Cost'}: {total:.12g}."
    )
    if _mixes_huge_and_tiny(values):
        sentence += " Some pairs dwarf the rest; if their cost means forbidden, write inf."
    lines: list[Line] = [{"row": row} for row in range(shape[0])]
    for line, label in zip(lines, problem.row_labels or (), strict=False):
        line["row_label"] = label
    for (row, column), value in zip(pairs, values.tolist(), strict=True):
        lines[row]["column"], lines[row]["cost"] = column, float(value)
        if problem.column_labels:
            lines[row]["column_label"] = problem.column_labels[column]
    for row in np.delete(np.arange(shape[0]), rows):
        lines[row]["reason"] = _why_no_column(least_cost[row], problem.optional_pairs)
    labels = {"row_label": problem.row_labels, "column_label": problem.column_labels}
    titles = ["row", "column", *(name for name in labels if labels[name]), "cost", "reason"]
    return Solution(pairs, total, {}, titles, lines, sentence)


def _why_no_column(least_cost: float, optional: bool) -> str:
    if least_cost == np.inf:
        return "no allowed column"
    if optional and least_cost >= 0:
        return "no pair gains"
    return "its columns went to other rows"
