"""The exact optimum of a list of pairs.

Shortest augmenting paths solve most lists at once. Where they grow long, an auction first finds
prices that shorten them. The prices only save time: the paths end at the optimum from any prices.
"""

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers
from matching.solvers.sparse.auction import improve_prices
from matching.solvers.sparse.decomposition import crowded
from matching.solvers.sparse.graph import PAIRS_A_CALL, Graph, find_pairs, inverse
from matching.solvers.sparse.paths import Market, add_row, new_market

PATIENCE = 8  # times that the paths may read each pair before an auction is held
FREE_PAIRS = 100_000  # and so many more
TIGHT = 0.95  # rows for each column; if so many must be matched, the last paths are sure to be long
LAST_STEP = 1e-4  # of a typical cost
LAST_STEP_OF_LEVEL = 0.01  # where costs have a few levels, to which the prices are then rounded
WIDEST_RANGE = 1e5  # in typical costs; past it, an auction's prices would drown the small ones


def most_pairs(graph: Graph) -> Integers:
    """Each row's column, for the most pairs and then the least cost."""
    crowded_rows, crowded_columns = crowded(graph)
    if not crowded_columns.any():
        return _least_cost(graph, np.inf)
    is_crowded = crowded_rows[graph.rows()]
    column_of = _least_cost(graph.only(~crowded_columns[graph.columns]), np.inf)
    row_of = _least_cost(graph.only(is_crowded).transposed(), np.inf)
    return np.maximum(column_of, inverse(row_of, graph.height))


def best_total(graph: Graph) -> Integers:
    """Each row's column, for the least cost with however few pairs."""
    graph = graph.only(graph.costs < 0)
    if graph.height <= graph.width:
        return _least_cost(graph, 0.0)
    return inverse(_least_cost(graph.transposed(), 0.0), graph.height)


def _least_cost(graph: Graph, unmatched_cost: float) -> Integers:
    market = _market(graph, unmatched_cost, np.zeros(graph.width))
    waiting = np.flatnonzero(np.diff(graph.starts))
    patience = 1 if unmatched_cost == np.inf and len(waiting) > TIGHT * graph.width else PATIENCE
    waiting = waiting[_add_some(market, waiting, patience * len(graph.costs) + FREE_PAIRS) :]
    if len(waiting):
        low, high = graph.costs.min(), graph.costs.max()
        if low < high and max(-low, high) < WIDEST_RANGE * _typical_cost(graph):
            step = max(high - low, market.price.max()) / 20
            return by_auction(graph, unmatched_cost, market.price, step, _typical_cost(graph))
        _add_all(market, waiting)
    return inverse(market.row_of, graph.height)


def _sample(graph: Graph) -> Floats:
    return graph.costs[:: 1 + len(graph.costs) // 1000]


def _typical_cost(graph: Graph) -> float:
    sample = _sample(graph)
    return float(np.median(np.abs(sample - np.median(sample))) or np.abs(sample).mean())


def by_auction(
    graph: Graph, unmatched_cost: float, price: Floats, step: float, typical_cost: float
) -> Integers:
    """Each row's column. The columns' prices may be any, and become those that prove the optimum.

    `step` is the first by which bids rise: about as much as the prices are wrong.
    """
    back, last_step = graph.transposed(), LAST_STEP * typical_cost
    gaps = np.diff(np.unique(_sample(graph)))
    unit = gaps.min() if len(gaps) else 0.0
    has_levels = unit > last_step and np.allclose(gaps / unit, np.round(gaps / unit))
    last_step = max(last_step, has_levels * LAST_STEP_OF_LEVEL * unit)
    guess = improve_prices(graph, back, unmatched_cost, price, step, last_step)
    if has_levels:  # bids break the ties, and paths are much shorter with them
        price[:] = np.round(price / unit) * unit
    return by_paths(graph, back, unmatched_cost, price, guess)


def by_paths(
    graph: Graph, back: Graph, unmatched_cost: float, price: Floats, guess: Integers
) -> Integers:
    """As `by_auction`, for a `guess` of each row's column and prices that are nearly right."""
    market = _market(graph, unmatched_cost, np.maximum(price, 0))
    _add_all(market, _keep_best_pairs(market, graph, guess))
    return _sell_the_rest(market, graph, back, price)


def _keep_best_pairs(market: Market, graph: Graph, guess: Integers) -> Integers:
    """Match each row to its guess if it has nothing better at these prices. Give the others."""
    rows = np.flatnonzero(np.diff(graph.starts))
    values, pairs = graph.costs + market.price[graph.columns], find_pairs(graph, guess)[rows]
    least = np.minimum(np.minimum.reduceat(values, graph.starts[rows]), market.unmatched_cost[rows])
    rounding = 2 * np.spacing(np.maximum(np.abs(graph.costs[pairs]), market.price[guess[rows]]))
    kept = (pairs != UNASSIGNED) & (values[pairs] <= least + rounding)
    market.chosen[rows[kept]], market.row_of[guess[rows[kept]]] = pairs[kept], rows[kept]
    return rows[~kept]


def _sell_the_rest(market: Market, graph: Graph, back: Graph, price: Floats) -> Integers:
    """Once the rows are placed, the free columns that still have a price search in their turn."""
    held = market.chosen[market.chosen != UNASSIGNED]
    row_price = -market.unmatched_cost
    row_price[market.chosen != UNASSIGNED] = -graph.costs[held] - market.price[graph.columns[held]]

    reverse = _market(back, 0.0, row_price)
    reverse.row_of[:] = inverse(market.row_of, graph.height)
    reverse.chosen[:] = find_pairs(back, market.row_of.astype(np.int64))
    _add_all(reverse, np.flatnonzero((market.row_of == UNASSIGNED) & (market.price > 0)))
    held = reverse.chosen[reverse.chosen != UNASSIGNED]
    price[:] = 0
    price[reverse.chosen != UNASSIGNED] = -back.costs[held] - reverse.price[back.columns[held]]
    return reverse.row_of.astype(np.int64)


def _market(graph: Graph, unmatched_cost: float, price: Floats) -> Market:
    market = new_market(graph.height, graph.width, graph.columns, graph.costs)
    market.start[:], market.end[:] = graph.starts[:-1], graph.starts[1:]
    market.unmatched_cost[:], market.chosen[:], market.price[:] = unmatched_cost, UNASSIGNED, price
    return market


def _add_all(market: Market, waiting: Integers) -> None:
    while len(waiting):
        waiting = waiting[_add_some(market, waiting, PAIRS_A_CALL) :]


@kernel(allocates=False)
def _add_some(market: Market, waiting: Integers, pairs_to_read: int) -> int:
    """Give the number of rows that were added."""
    market.search.pairs_read[0] = 0
    for added in range(len(waiting)):
        if market.search.pairs_read[0] > pairs_to_read:
            return added
        add_row(market, waiting[added])
    return len(waiting)
