"""Find nearly optimal prices for a sparse problem, by Bertsekas's auction with epsilon scaling.

In the forward auction, each row bids for its best column, and raises that price until its second
best is better by epsilon. In the reverse auction, the columns that have a price but no row bid for
rows in the same way, so that a column which stays free ends with the price 0. The two are repeated
with a smaller epsilon each time. A row's price is minus its least cost plus price.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers
from matching.solvers.sparse.graph import PAIRS_PER_CALL, Graph

EPSILON_DIVISOR = 6.0
# The last few bidders would make most of the bids. Augmenting paths place them sooner.
BIDDERS_LEFT_TO_PATHS = 16


class _Side(NamedTuple):
    """The rows or the columns. Each side bids in one auction, and is bid for in the other."""

    price: Floats
    partner: Integers


def improve_prices(
    graph: Graph,
    transposed: Graph,
    unmatched_cost: float,
    price: Floats,
    epsilon: float,
    last_epsilon: float,
) -> Integers:
    """Update the columns' prices in place, and return a column for nearly every row.

    If `unmatched_cost` is infinite, it must be possible to match all rows.
    """
    rows = _Side(np.zeros(graph.height), np.empty(graph.height, np.int64))
    columns = _Side(price, np.empty(graph.width, np.int64))
    while True:
        rows.partner[:] = columns.partner[:] = UNASSIGNED
        _bid_all(graph, rows, columns, np.arange(graph.height), unmatched_cost, epsilon)
        unsold = np.flatnonzero((columns.partner == UNASSIGNED) & (price > 0))
        _bid_all(transposed, columns, rows, unsold, 0.0, epsilon)
        if epsilon <= last_epsilon:
            return rows.partner
        epsilon = max(epsilon / EPSILON_DIVISOR, last_epsilon)


def _bid_all(
    graph: Graph,
    bidders: _Side,
    goods: _Side,
    waiting: Integers,
    unmatched_cost: float,
    epsilon: float,
) -> None:
    while len(waiting) > BIDDERS_LEFT_TO_PATHS:
        waiting = waiting[: _bid(graph, bidders, goods, waiting, unmatched_cost, epsilon)]


@kernel(allocates=False)
def _bid(
    graph: Graph,
    bidders: _Side,
    goods: _Side,
    waiting: Integers,
    unmatched_cost: float,
    epsilon: float,
) -> int:
    """Let the waiting bidders bid for a while, and return how many still wait.

    Those are moved to the front of `waiting`.
    """
    count, pairs_read = len(waiting), 0
    while count > BIDDERS_LEFT_TO_PATHS and pairs_read < PAIRS_PER_CALL:
        outbid = 0
        for bidder in waiting[:count]:
            best = second = np.inf
            chosen = 0
            for pair in range(graph.starts[bidder], graph.starts[bidder + 1]):
                # Unsigned indices spare numba's test for negative ones.
                value = graph.costs[np.uint64(pair)]
                value += goods.price[np.uint32(graph.columns[np.uint64(pair)])]
                chosen = pair if value < best else chosen
                best, second = min(best, value), min(second, max(best, value))
            pairs_read += 1 + graph.starts[bidder + 1] - graph.starts[bidder]
            if best >= unmatched_cost - epsilon:
                bidders.price[bidder] = -unmatched_cost
                continue
            value = min(second + epsilon, unmatched_cost)
            if value == np.inf:  # it has no other pair
                value = best + 1000 * epsilon
            good = graph.columns[chosen]
            goods.price[good] = value - graph.costs[chosen]
            bidders.price[bidder] = -value
            loser = goods.partner[good]
            goods.partner[good] = bidder
            bidders.partner[bidder] = good
            if loser != UNASSIGNED:
                bidders.partner[loser] = UNASSIGNED
                waiting[outbid] = loser
                outbid += 1
        count = outbid
    return count
