"""Solve a sparse assignment problem exactly.

Shortest augmenting paths solve most problems quickly. If the paths grow long, an auction first
finds prices that shorten them. Those prices only save time: the paths reach the optimum from any
prices.
"""

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers
from matching.solvers.sparse.auction import improve_prices
from matching.solvers.sparse.decomposition import find_crowded
from matching.solvers.sparse.graph import PAIRS_PER_CALL, Graph, find_pairs, inverse
from matching.solvers.sparse.paths import Market, add_row, new_market

# An auction is held once the paths have read each pair this many times, and EXTRA_READS more pairs.
READS_PER_PAIR = 8
EXTRA_READS = 100_000
# If more rows than this share of the columns must all be matched, the last paths are sure to be
# long. The auction is then held after one read of each pair.
NEARLY_FULL_SHARE = 0.95
# The auction's last epsilon, as a share of a typical cost. If the costs lie on a grid, as whole
# numbers do, it may be as large as the second share of the grid's spacing.
LAST_EPSILON_SHARE = 1e-4
LAST_EPSILON_SHARE_OF_GRID = 0.01
# No auction is held if a cost is this many times a typical one: its prices would hide small costs.
MAX_COST_RATIO = 1e5


def most_pairs(graph: Graph) -> Integers:
    """Each row's column in the matching with the most pairs, and then the least cost."""
    crowded_rows, crowded_columns = find_crowded(graph)
    if not crowded_columns.any():
        return _least_cost(graph, np.inf)
    is_crowded = crowded_rows[graph.rows()]
    column_of = _least_cost(graph.only(~crowded_columns[graph.columns]), np.inf)
    row_of = _least_cost(graph.only(is_crowded).transposed(), np.inf)
    return np.maximum(column_of, inverse(row_of, graph.height))


def best_total(graph: Graph) -> Integers:
    """Each row's column in the matching of least cost, however few pairs that has."""
    graph = graph.only(graph.costs < 0)
    if graph.height <= graph.width:
        return _least_cost(graph, 0.0)
    return inverse(_least_cost(graph.transposed(), 0.0), graph.height)


def _least_cost(graph: Graph, unmatched_cost: float) -> Integers:
    """Each row's column in the cheapest matching, if a row with none costs `unmatched_cost`."""
    market = _market_of(graph, unmatched_cost, np.zeros(graph.width))
    waiting = np.flatnonzero(np.diff(graph.starts))
    is_nearly_full = unmatched_cost == np.inf and len(waiting) > NEARLY_FULL_SHARE * graph.width
    reads_per_pair = 1 if is_nearly_full else READS_PER_PAIR
    added = _add_rows(market, waiting, reads_per_pair * len(graph.costs) + EXTRA_READS)
    waiting = waiting[added:]
    if len(waiting):
        low, high = graph.costs.min(), graph.costs.max()
        typical_cost = _typical_cost(graph)
        if low < high and max(-low, high) < MAX_COST_RATIO * typical_cost:
            epsilon = max(high - low, market.price.max()) / 20
            return solve_by_auction(graph, unmatched_cost, market.price, epsilon, typical_cost)
        _add_all_rows(market, waiting)
    return inverse(market.row_of, graph.height)


def _sampled_costs(graph: Graph) -> Floats:
    return graph.costs[:: 1 + len(graph.costs) // 1000]


def _typical_cost(graph: Graph) -> float:
    """The costs' median absolute deviation or, if that is 0, their mean magnitude."""
    sample = _sampled_costs(graph)
    return float(np.median(np.abs(sample - np.median(sample))) or np.abs(sample).mean())


def solve_by_auction(
    graph: Graph, unmatched_cost: float, price: Floats, epsilon: float, typical_cost: float
) -> Integers:
    """Each row's column in the optimum, by an auction and then augmenting paths.

    `price` may start with any values, and ends with the prices that prove the optimum. `epsilon`
    is the auction's first step, which should be about as large as the error in those prices.
    """
    transposed = graph.transposed()
    last_epsilon = LAST_EPSILON_SHARE * typical_cost
    gaps = np.diff(np.unique(_sampled_costs(graph)))
    spacing = gaps.min() if len(gaps) else 0.0
    is_on_grid = spacing > last_epsilon and np.allclose(gaps / spacing, np.round(gaps / spacing))
    if is_on_grid:
        last_epsilon = max(last_epsilon, LAST_EPSILON_SHARE_OF_GRID * spacing)
    guess = improve_prices(graph, transposed, unmatched_cost, price, epsilon, last_epsilon)
    if is_on_grid:
        # The bids have broken the ties between equal costs. Rounding brings the ties back, and
        # the paths are much shorter with them.
        price[:] = np.round(price / spacing) * spacing
    return solve_by_paths(graph, transposed, unmatched_cost, price, guess)


def solve_by_paths(
    graph: Graph, transposed: Graph, unmatched_cost: float, price: Floats, guess: Integers
) -> Integers:
    """Each row's column in the optimum, starting from a `guess` and nearly optimal prices.

    `price` ends with the prices that prove the optimum.
    """
    market = _market_of(graph, unmatched_cost, np.maximum(price, 0))
    _add_all_rows(market, _keep_best_pairs(market, graph, guess))
    return _clear_free_columns(market, graph, transposed, price)


def _keep_best_pairs(market: Market, graph: Graph, guess: Integers) -> Integers:
    """Match each row to its guess if it has nothing better at these prices; return the others."""
    rows = np.flatnonzero(np.diff(graph.starts))
    values = graph.costs + market.price[graph.columns]
    pairs = find_pairs(graph, guess)[rows]
    least = np.minimum(np.minimum.reduceat(values, graph.starts[rows]), market.unmatched_cost[rows])
    rounding = 2 * np.spacing(np.maximum(np.abs(graph.costs[pairs]), market.price[guess[rows]]))
    kept = (pairs != UNASSIGNED) & (values[pairs] <= least + rounding)
    market.chosen[rows[kept]] = pairs[kept]
    market.row_of[guess[rows[kept]]] = rows[kept]
    return rows[~kept]


def _clear_free_columns(market: Market, graph: Graph, transposed: Graph, price: Floats) -> Integers:
    """Finish the optimum once all rows are placed, and return each row's column.

    A matching is optimal only if every free column has the price 0. So each free column that still
    has a price searches for a row, in the transposed graph. The final prices go to `price`.
    """
    held = market.chosen[market.chosen != UNASSIGNED]
    row_price = -market.unmatched_cost
    row_price[market.chosen != UNASSIGNED] = -graph.costs[held] - market.price[graph.columns[held]]

    reverse = _market_of(transposed, 0.0, row_price)
    reverse.row_of[:] = inverse(market.row_of, graph.height)
    reverse.chosen[:] = find_pairs(transposed, market.row_of.astype(np.int64))
    _add_all_rows(reverse, np.flatnonzero((market.row_of == UNASSIGNED) & (market.price > 0)))
    held = reverse.chosen[reverse.chosen != UNASSIGNED]
    price[:] = 0
    price[reverse.chosen != UNASSIGNED] = (
        -transposed.costs[held] - reverse.price[transposed.columns[held]]
    )
    return reverse.row_of.astype(np.int64)


def _market_of(graph: Graph, unmatched_cost: float, price: Floats) -> Market:
    market = new_market(graph.height, graph.width, graph.columns, graph.costs)
    market.start[:], market.end[:] = graph.starts[:-1], graph.starts[1:]
    market.unmatched_cost[:] = unmatched_cost
    market.chosen[:] = UNASSIGNED
    market.price[:] = price
    return market


def _add_all_rows(market: Market, waiting: Integers) -> None:
    while len(waiting):
        waiting = waiting[_add_rows(market, waiting, PAIRS_PER_CALL) :]


@kernel(allocates=False)
def _add_rows(market: Market, waiting: Integers, pairs_to_read: int) -> int:
    """Add rows until the searches have read that many pairs, and return how many were added."""
    market.search.pairs_read[0] = 0
    for added in range(len(waiting)):
        if market.search.pairs_read[0] > pairs_to_read:
            return added
        add_row(market, waiting[added])
    return len(waiting)
