"""JVC's passes over one row. Their inner loops have no branch, and so are vectorised."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64
from numba.extending import intrinsic

from data.compiled import inner_kernel
from matching.instances import Floats
from matching.solvers.precision import is_ordinary

BLOCK = 128  # columns
_LAST = 2.0**60  # above any turn


@intrinsic
def _minnum(_: Any, first: Any, second: Any) -> Any:
    """`min` for floats that are not NaN. The compiler does not vectorise Python's own."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = ir.DoubleType()
        of_two = ir.FunctionType(double, [double, double])
        minnum = builder.module.declare_intrinsic("llvm.minnum", [double], of_two)
        return builder.call(minnum, arguments, fastmath=("nnan", "nsz"))

    return float64(float64, float64), emit


lesser: Any = _minnum  # kernels call it without the typing context


@inner_kernel
def least_of(values: Floats) -> float:
    least = np.inf
    for column in range(len(values)):
        least = lesser(least, values[column])
    return least


@inner_kernel
def add_up(cost: Floats, price: Floats, offer: Floats) -> float:
    """Fill in each column's cost plus price, and return the least."""
    least = np.inf
    for column in range(len(price)):
        offer[column] = total = cost[column] + price[column]
        least = lesser(least, total)
    return least


@inner_kernel
def best_block(cost: Floats, price: Floats, favourite: int) -> tuple[int, float, bool]:
    """Read a long row once, to narrow a bid down to one block; on a tie, one near `favourite`.

    Returns its start, the least cost plus price outside it, and whether no cost is extreme.
    """
    best, second, best_start, ordinary = np.inf, np.inf, 0, 0
    for start in range(0, len(price), BLOCK):
        costs, prices, least = cost[start : start + BLOCK], price[start : start + BLOCK], np.inf
        for column in range(len(costs)):
            least = lesser(least, costs[column] + prices[column])
            ordinary += is_ordinary(costs[column])
        if least < best or (least == best and start <= favourite):
            best_start = start
        best, second = min(best, least), min(second, max(best, least))
    return best_start, second, ordinary == len(price)


@inner_kernel
def relax(cost: Floats, toll: Floats, offset: float, distance: Floats) -> float:
    """Shorten the paths that are better through a row, and return the least distance."""
    least = np.inf
    for column in range(len(toll)):
        distance[column] = shorter = lesser(distance[column], offset + cost[column] + toll[column])
        least = lesser(least, shorter)
    return least


@inner_kernel
def first_turn(least: float, values: Floats, turn: Floats) -> int:
    """The earliest turn among the columns with that value."""
    first = _LAST
    for column in range(len(values)):
        first = lesser(first, turn[column] + (values[column] != least) * _LAST)
    return int(first)


@inner_kernel
def lower_to(cost: Floats, least: Floats) -> float:
    """Lower each column's least cost to this row's, and return the row's greatest cost."""
    negated_most = np.inf
    for column in range(len(least)):
        least[column] = lesser(least[column], cost[column])
        negated_most = lesser(negated_most, -cost[column])
    return -negated_most
