"""Nearly optimal prices for a list of pairs, by Bertsekas's auction with a shrinking step.

Rows bid for columns. Then the columns that are left with a price and no row bid for rows, so that
a free column ends with no price. A row's price is minus its least cost plus price.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers
from matching.solvers.sparse.graph import PAIRS_A_CALL, Graph

SHRINK = 6.0
LEFT_WAITING = 16  # the last few bidders take most of the bids, and paths place them sooner


class _Side(NamedTuple):
    price: Floats
    mate: Integers


def improve_prices(
    graph: Graph, back: Graph, unmatched_cost: float, price: Floats, step: float, last_step: float
) -> Integers:
    """Change the columns' prices, and give the column of nearly every row.

    `back` is the transposed graph. With an infinite `unmatched_cost`, all rows must fit.
    """
    rows = _Side(np.zeros(graph.height), np.empty(graph.height, np.int64))
    columns = _Side(price, np.empty(graph.width, np.int64))
    while True:
        rows.mate[:] = columns.mate[:] = UNASSIGNED
        _bid_all(graph, rows, columns, np.arange(graph.height), unmatched_cost, step)
        unsold = np.flatnonzero((columns.mate == UNASSIGNED) & (price > 0))
        _bid_all(back, columns, rows, unsold, 0.0, step)
        if step <= last_step:
            return rows.mate
        step = max(step / SHRINK, last_step)


def _bid_all(
    graph: Graph, bidders: _Side, goods: _Side, waiting: Integers, unmatched: float, step: float
) -> None:
    while len(waiting) > LEFT_WAITING:
        waiting = waiting[: _bid(graph, bidders, goods, waiting, unmatched, step)]


@kernel(allocates=False)
def _bid(
    graph: Graph, bidders: _Side, goods: _Side, waiting: Integers, unmatched: float, step: float
) -> int:
    """Let those who wait bid in turn for a while, and give how many of `waiting` still do."""
    count, pairs_read = len(waiting), 0
    while count > LEFT_WAITING and pairs_read < PAIRS_A_CALL:
        outbid = 0
        for bidder in waiting[:count]:
            best, second, chosen = np.inf, np.inf, 0
            for pair in range(graph.starts[bidder], graph.starts[bidder + 1]):
                value = graph.costs[np.uint64(pair)]
                value += goods.price[np.uint32(graph.columns[np.uint64(pair)])]
                chosen = pair if value < best else chosen
                best, second = min(best, value), min(second, max(best, value))
            pairs_read += 1 + graph.starts[bidder + 1] - graph.starts[bidder]
            if best >= unmatched - step:
                bidders.price[bidder] = -unmatched
                continue
            value = min(second + step, unmatched)
            if value == np.inf:  # it has no other pair
                value = best + 1000 * step
            good = graph.columns[chosen]
            goods.price[good], bidders.price[bidder] = value - graph.costs[chosen], -value
            loser, goods.mate[good], bidders.mate[bidder] = goods.mate[good], bidder, good
            if loser != UNASSIGNED:
                bidders.mate[loser], waiting[outbid] = UNASSIGNED, loser
                outbid += 1
        count = outbid
    return count
