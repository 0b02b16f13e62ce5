"""The cheapest allowed pair first, in the order of the goals: requests, then station slots.

Cheapest-first alone would give requests to vehicles that could be charging while others stand
idle, and so lose on the second goal. Those vehicles take only the requests that the rest cannot.
"""

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Flags, Floats, Integers


def greedy(matrices: CostMatrices) -> Integers:
    return _solve_all(matrices.cost, matrices.request_columns)


@kernel
def _solve_all(costs: Floats, requests: int) -> Integers:
    batch, rows, columns = costs.shape
    column_of = np.full((batch, rows), UNASSIGNED)
    can_charge, taken = np.empty(rows, np.bool_), np.empty(columns, np.bool_)
    for index in range(batch):
        cost, chosen = costs[index], column_of[index]
        taken[:] = False
        for row in range(rows):
            can_charge[row] = _any_allowed(cost[row, requests:])
        quota = _missing_vehicles(cost[:, :requests], can_charge)
        _fill(cost[:, :requests], chosen, taken, can_charge, quota)
        # The quota is only a count; with forbidden pairs a request may still be open.
        _fill(cost[:, :requests], chosen, taken, can_charge, rows)
        _fill(cost, chosen, taken, can_charge, rows)
    return column_of


@inner_kernel
def _any_allowed(costs: Floats) -> bool:
    for cost in costs:  # noqa: SIM110 (numba compiles no generator expressions)
        if cost < np.inf:
            return True
    return False


@inner_kernel
def _missing_vehicles(request_cost: Floats, can_charge: Flags) -> int:
    """How many more requests there are than vehicles with no station to go to."""
    missing = 0
    for column in range(request_cost.shape[1]):
        missing += _any_allowed(request_cost[:, column])
    for row in range(len(request_cost)):
        missing -= _any_allowed(request_cost[row]) and not can_charge[row]
    return missing


@inner_kernel
def _fill(cost: Floats, column_of: Integers, taken: Flags, can_charge: Flags, quota: int) -> None:
    """Take the cheapest open pair until none is left, with at most `quota` that can charge."""
    while True:
        least, best_row, best_column = np.inf, UNASSIGNED, UNASSIGNED
        for row in range(len(cost)):
            if column_of[row] == UNASSIGNED and (quota > 0 or not can_charge[row]):
                for column in range(cost.shape[1]):
                    if cost[row, column] < least and not taken[column]:
                        least, best_row, best_column = cost[row, column], row, column
        if best_row == UNASSIGNED:
            return
        column_of[best_row], taken[best_column] = best_column, True
        quota -= can_charge[best_row]
