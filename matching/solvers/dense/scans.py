"""JVC's passes over one row of costs.

Their inner loops have no branch, so that the compiler turns them into vector instructions. That is
why they add or multiply by a comparison where other code would use an `if`.
"""

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import float64
from numba.core.typing import Signature
from numba.extending import intrinsic

from data.compiled import inner_kernel
from matching.instances import Floats
from matching.solvers.precision import is_ordinary

BLOCK = 128  # a long row is read in blocks of this many columns
_ABOVE_ANY_RANK = 2.0**60


@intrinsic
def _minnum(typing_context: object, first: object, second: object) -> tuple[Signature, Callable]:
    """`min` for floats that are not NaN. The compiler does not vectorise Python's own."""

    def emit(
        context: object, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
    ) -> ir.Value:
        double = ir.DoubleType()
        of_two = ir.FunctionType(double, [double, double])
        minnum = builder.module.declare_intrinsic("llvm.minnum", [double], of_two)
        return builder.call(minnum, arguments, fastmath=("nnan", "nsz"))

    return float64(float64, float64), emit


# numba supplies the typing context, so kernels call it as `lesser(first, second)`.
lesser: Callable[..., float] = _minnum


@inner_kernel
def least_of(values: Floats) -> float:
    least = np.inf
    for column in range(len(values)):
        least = lesser(least, values[column])
    return least


@inner_kernel
def fill_offers(cost: Floats, price: Floats, offer: Floats) -> float:
    """Fill in each column's cost plus price, and return the least."""
    least = np.inf
    for column in range(len(price)):
        offer[column] = total = cost[column] + price[column]
        least = lesser(least, total)
    return least


@inner_kernel
def cheapest_block(cost: Floats, price: Floats, favourite: int) -> tuple[int, float, bool]:
    """Find the block of a long row that has the least cost plus price, in one pass.

    Returns the block's start, the least cost plus price outside it, and whether every cost is
    ordinary. A tie goes to a block near the column `favourite`, so that rows with equal costs do
    not all bid for the same columns.
    """
    best = second = np.inf
    best_start = 0
    ordinary = 0
    for start in range(0, len(price), BLOCK):
        costs = cost[start : start + BLOCK]
        prices = price[start : start + BLOCK]
        least = np.inf
        for column in range(len(costs)):
            least = lesser(least, costs[column] + prices[column])
            ordinary += is_ordinary(costs[column])
        if least < best or (least == best and start <= favourite):
            best_start = start
        best, second = min(best, least), min(second, max(best, least))
    return best_start, second, ordinary == len(price)


@inner_kernel
def relax(cost: Floats, open_price: Floats, offset: float, distance: Floats) -> float:
    """Shorten each column's distance if the way through this row is shorter; return the least."""
    least = np.inf
    for column in range(len(open_price)):
        distance[column] = shorter = lesser(
            distance[column], offset + cost[column] + open_price[column]
        )
        least = lesser(least, shorter)
    return least


@inner_kernel
def least_tie_rank(least: float, values: Floats, tie_rank: Floats) -> int:
    """The least rank among the columns whose value is `least`."""
    first = _ABOVE_ANY_RANK
    for column in range(len(values)):
        first = lesser(first, tie_rank[column] + (values[column] != least) * _ABOVE_ANY_RANK)
    return int(first)


@inner_kernel
def lower_column_minima(cost: Floats, least: Floats) -> float:
    """Lower each column's least cost to this row's, and return the row's greatest cost."""
    negated_greatest = np.inf
    for column in range(len(least)):
        least[column] = lesser(least[column], cost[column])
        negated_greatest = lesser(negated_greatest, -cost[column])
    return -negated_greatest
