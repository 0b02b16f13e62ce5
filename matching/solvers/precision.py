"""Keep the exact solvers exact when huge and tiny costs are mixed.

Once a solver has added a cost of 1e18 to its prices, rounding hides the difference between 1 and 2.
Its plan still gives a bound on the optimum, and that bound often shows that no huge pair can be
part of it. Those pairs are then forbidden, and a second pass sees the small differences.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers

# A second pass is made if some cost is this many times greater than any that the optimum can use.
HARMLESS_RATIO = 100.0
SAFE_MAGNITUDE = 1e295  # sums of such costs do not overflow
OVERFLOW_SCALE = 2.0**-48  # a power of two, so scaling a cost to a safe size is exact

Attempt = Callable[[CostMatrices], Integers | None]
"""A solver that returns None if it meets a cost that is not `is_ordinary`.

It checks the costs as it reads them, which saves a pass over memory.
"""


def solve_precisely(matrices: CostMatrices, solve: Attempt, trusted_pairs: int = -1) -> Integers:
    """Run `solve`, and run it again on the matrices whose plans rounding may have spoilt.

    A plan with exactly `trusted_pairs` pairs is accepted without that check.
    """
    plans = solve(matrices)
    while plans is None:
        checked = CostMatrices.bare(matrices.cost)  # raises an error that names any NaN or -inf
        matrices = replace(matrices, cost=checked.cost * OVERFLOW_SCALE)
        plans = solve(matrices)
    ceiling = _ceilings(matrices.cost, plans, trusted_pairs)
    doubtful = np.flatnonzero(ceiling < np.inf)
    if len(doubtful):
        cost = matrices.cost[doubtful]
        cost[cost > ceiling[doubtful, None, None]] = np.inf
        plans[doubtful] = solve_precisely(replace(matrices, cost=cost), solve, trusted_pairs)
    return plans


@inner_kernel
def is_ordinary(cost: float) -> bool:
    """Whether a cost is +inf, or a number so small that sums cannot overflow."""
    return (abs(cost) < SAFE_MAGNITUDE) | (cost == np.inf)


@inner_kernel
def has_extremes(costs: Floats) -> bool:
    ordinary = 0
    for index in range(len(costs)):
        ordinary += is_ordinary(costs[index])
    return ordinary < len(costs)


@kernel
def _ceilings(costs: Floats, plans: Integers, trusted_pairs: int) -> Floats:
    """For each matrix, an upper bound on the cost of any pair in its optimum.

    The bound is inf if no cost is far above it, since a second pass would then gain nothing.
    """
    ceiling = np.full(len(costs), np.inf)
    for index in range(len(costs)):
        pairs, magnitude, greatest = 0, 0.0, 0.0
        for column in plans[index]:
            pairs += column != UNASSIGNED
        if pairs == trusted_pairs:
            continue
        for row in range(costs.shape[1]):
            for column in range(costs.shape[2]):
                cost = costs[index, row, column]
                greatest = max(greatest, cost if cost < np.inf else 0.0)
                magnitude = max(magnitude, abs(cost) if column == plans[index, row] else -cost)
        # This plan costs at most pairs x magnitude, and no pair gives back more than magnitude.
        if greatest > HARMLESS_RATIO * 2 * pairs * magnitude:
            ceiling[index] = 2 * pairs * magnitude
    return ceiling
