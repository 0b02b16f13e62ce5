"""Keeps exact solvers exact where huge and tiny costs mix.

A solver that has touched a cost of 1e18 no longer tells 1 from 2. But its plan bounds the optimum,
which rules the huge pairs out; with those forbidden, a second pass sees the small differences.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers

HARMLESS_RATIO = 100.0  # of the greatest cost to the greatest that the optimum could hold
SAFE_MAGNITUDE = 1e295  # sums of such costs do not overflow
SHRINK = 2.0**-48  # takes any float below that, and changes no digit

Attempt = Callable[[CostMatrices], Integers | None]
"""Gives up, with None, on meeting `has_extremes`. Checking as it goes saves a pass over memory."""


def solve_precisely(matrices: CostMatrices, solve: Attempt, trusted_pairs: int = -1) -> Integers:
    """Run `solve` as often as precision needs. A plan of `trusted_pairs` pairs needs no second."""
    while (plans := solve(matrices)) is None:
        checked = CostMatrices.bare(matrices.cost)  # names any NaN or -inf
        matrices = replace(matrices, cost=checked.cost * SHRINK)
    ceiling = _ceilings(matrices.cost, plans, trusted_pairs)
    if len(again := np.flatnonzero(ceiling < np.inf)):
        cost = matrices.cost[again]
        cost[cost > ceiling[again, None, None]] = np.inf
        plans[again] = solve_precisely(replace(matrices, cost=cost), solve, trusted_pairs)
    return plans


@inner_kernel
def is_ordinary(cost: float) -> bool:
    """Not NaN, not -inf, and not so large that sums could overflow."""
    return (abs(cost) < SAFE_MAGNITUDE) | (cost == np.inf)


@inner_kernel
def has_extremes(costs: Floats) -> bool:
    ordinary = 0
    for index in range(len(costs)):
        ordinary += is_ordinary(costs[index])
    return ordinary < len(costs)


@kernel
def _ceilings(costs: Floats, plans: Integers, trusted_pairs: int) -> Floats:
    """For each matrix a cost that no pair of the optimum exceeds; inf where none is far above."""
    ceiling = np.full(len(costs), np.inf)
    for index in range(len(costs)):
        pairs, magnitude, most = 0, 0.0, 0.0
        for column in plans[index]:
            pairs += column != UNASSIGNED
        if pairs == trusted_pairs:
            continue
        for row in range(costs.shape[1]):
            for column in range(costs.shape[2]):
                cost = costs[index, row, column]
                most = max(most, cost if cost < np.inf else 0.0)
                magnitude = max(magnitude, abs(cost) if column == plans[index, row] else -cost)
        # This plan costs at most pairs x magnitude, and no pair gives back more than magnitude.
        if most > HARMLESS_RATIO * 2 * pairs * magnitude:
            ceiling[index] = 2 * pairs * magnitude
    return ceiling
