"""Reduces the ordered goals and forbidden pairs to a plain linear assignment problem."""

from collections.abc import Callable

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers


def solve_reduced(matrices: CostMatrices, assign_rows: Callable[[Floats], Integers]) -> Integers:
    """Solve with an algorithm that needs finite weights and no more rows than columns."""
    batch, rows, columns = matrices.cost.shape
    if rows == 0 or columns == 0:
        return np.full((batch, rows), UNASSIGNED)
    weights = goal_weights(matrices.cost, matrices.request_columns)
    if rows <= columns:
        column_of = assign_rows(weights)
    else:
        row_of = assign_rows(np.ascontiguousarray(weights.transpose(0, 2, 1)))
        column_of = np.full((batch, rows), UNASSIGNED)
        np.put_along_axis(column_of, row_of, np.arange(columns), axis=1)
    chosen_cost = np.take_along_axis(matrices.cost, column_of[:, :, None], axis=2)[:, :, 0]
    return np.where(np.isfinite(chosen_cost), column_of, UNASSIGNED)


@kernel
def goal_step(rows: int, columns: int) -> float:
    """More than the scaled costs of a whole assignment can add up to."""
    return min(rows, columns) + 1.0


@kernel
def goal_weights(costs: Floats, request_columns: int) -> Floats:
    """Costs scaled into [0, 1], plus one step for a slot; two steps for no pair at all.

    Two steps are enough. An augmenting path never frees a column, so one assignment has both the
    most requests and the most pairs, and any assignment that falls short loses a whole step to it.
    """
    batch, rows, columns = costs.shape
    step = goal_step(rows, columns)
    weights = np.full(costs.shape, 2 * step)
    for index in range(batch):
        least, spread = _finite_span(costs[index])
        for row in range(rows):
            for column in range(columns):
                cost = costs[index, row, column]
                if cost < np.inf:
                    rank = step if column >= request_columns else 0.0
                    weights[index, row, column] = rank + (cost - least) / spread
    return weights


@inner_kernel
def _finite_span(cost: Floats) -> tuple[float, float]:
    least, most = np.inf, -np.inf
    for value in cost.flat:
        if value < np.inf:
            least, most = min(least, value), max(most, value)
    return least, most - least if most > least else 1.0
