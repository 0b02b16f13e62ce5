"""The algorithm of Jonker, Volgenant and Castañón (JVC).

Each column has a price, which is its dual variable. First, a short auction places most rows. Then
each remaining row is placed along a shortest augmenting path, found by Dijkstra's method, and the
prices are updated once for each path.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers
from matching.solvers.dense.placing import places_columns, solve_by_rows
from matching.solvers.dense.scans import (
    BLOCK,
    cheapest_block,
    fill_offers,
    least_of,
    least_tie_rank,
    lower_column_minima,
    relax,
)
from matching.solvers.precision import has_extremes, solve_precisely

# An outbid row bids again at once. Near ties can make such a chain very long, so it is cut here.
MAX_BID_CHAIN = 4
GAVE_UP = -2  # what `_bid` returns when it meets an extreme cost


class _Matching(NamedTuple):
    """A partial solution, in which each assigned row holds its column of least cost plus price."""

    price: Floats
    column_of: Integers
    row_of: Integers
    # Ties go to the column of least rank. A rank starts as the column's index, and grows by the
    # number of columns at each visit. So free columns come first, then those visited least often,
    # and the rank modulo the number of columns is still the index.
    tie_rank: Floats


class _Search(NamedTuple):
    """The working arrays of Dijkstra's method.

    A settled column has an infinite `open_price` and `distance`, so `relax` needs no test to skip
    it.
    """

    open_price: Floats
    distance: Floats
    # Step by step: the row that was scanned, its offset, and the column that was then settled.
    row: Integers
    offset: Floats
    settled: Integers
    settled_at: Floats


def jvc(matrices: CostMatrices) -> Integers:
    # Prices grow far beyond the optimum's costs only when a row is left out. So a plan that
    # places every row needs no check of its precision.
    to_place = matrices.cost.shape[2 if places_columns(matrices) else 1]
    return solve_precisely(matrices, partial(solve_by_rows, place_rows=_place_rows), to_place)


@kernel
def _place_rows(costs: Floats, priority_rows: int, column_of: Integers, row_of: Integers) -> bool:
    batch, rows, columns = costs.shape
    if rows == 0 or columns == 0:
        return True
    # Two allocations hold all the working arrays, and the whole batch shares them.
    reals = np.empty((6, columns + 1))
    integers = np.empty((2, columns + 1), np.int64)
    price = reals[0, :-1]
    tie_rank = reals[1, :-1]
    search = _Search(
        open_price=reals[2, :-1],
        distance=reals[3, :-1],
        row=integers[0],
        offset=reals[4],
        settled=integers[1],
        settled_at=reals[5],
    )
    for index in range(batch):
        state = _Matching(price, column_of[index], row_of[index], tie_rank)
        if not _auction(costs[index], state, search.distance):
            return False
        _place_the_rest(costs[index], priority_rows, state, search)
    return True


@inner_kernel
def _auction(cost: Floats, state: _Matching, offer: Floats) -> bool:
    """Let each row bid for a column, and return False if a cost is extreme."""
    _reduce_columns(cost, state.price)
    for column in range(len(state.tie_rank)):
        state.tie_rank[column] = column
    for row in range(len(cost)):
        bidder = row
        for _ in range(MAX_BID_CHAIN):
            bidder = _bid(cost, bidder, state, offer)
            if bidder == GAVE_UP:
                return False
            if bidder == UNASSIGNED:
                break
    return True


@inner_kernel
def _place_the_rest(cost: Floats, priority_rows: int, state: _Matching, search: _Search) -> None:
    for row in range(len(cost)):
        if state.column_of[row] == UNASSIGNED:
            last_step = _shortest_path(cost, row, priority_rows, state, search)
            if last_step != UNASSIGNED:
                _augment(cost, last_step, state, search)


@inner_kernel
def _reduce_columns(cost: Floats, price: Floats) -> None:
    """Start each price at minus the column's least cost, if every column is sure to be taken.

    That is so in a square matrix with no forbidden pair. In any other, all prices start at 0,
    because a column that stays free must end with the price 0.
    """
    rows, columns = cost.shape
    greatest_cost = np.inf
    if rows == columns:
        greatest_cost = -np.inf
        for column in range(columns):
            price[column] = np.inf
        for row in range(rows):
            if has_extremes(cost[row]):
                greatest_cost = np.inf
            else:
                greatest_cost = max(greatest_cost, lower_column_minima(cost[row], price))
    for column in range(columns):
        price[column] = -price[column] if greatest_cost < np.inf else 0.0


@inner_kernel
def _bid(cost: Floats, row: int, state: _Matching, offer: Floats) -> int:
    """Give the row its best column, and raise that price until the second best is as good.

    Returns the row that held the column, or UNASSIGNED, or GAVE_UP. `offer` is working space for
    each column's cost plus price.
    """
    columns = len(offer)
    if columns > 2 * BLOCK:
        start, second, is_ordinary = cheapest_block(cost[row], state.price, row * BLOCK % columns)
        end = min(start + BLOCK, columns)
    else:
        start, end = 0, columns
        second = np.inf
        is_ordinary = not has_extremes(cost[row])
    if not is_ordinary:
        return GAVE_UP
    best, wanted = _best_offer(cost[row], start, end, state, offer)
    if best == np.inf:
        return UNASSIGNED
    if best == second and state.row_of[wanted] != UNASSIGNED:
        # A free column in another block may be just as good.
        best, wanted = _best_offer(cost[row], 0, columns, state, offer)
    offer[wanted] = np.inf
    second = min(second, least_of(offer[start:end]))
    if second < np.inf:
        state.price[wanted] += second - best
    evicted = state.row_of[wanted]
    if evicted != UNASSIGNED:
        state.column_of[evicted] = UNASSIGNED
    state.row_of[wanted], state.column_of[row] = row, wanted
    state.tie_rank[wanted] += columns
    return evicted


@inner_kernel
def _best_offer(
    cost: Floats, start: int, end: int, state: _Matching, offer: Floats
) -> tuple[float, int]:
    """The least cost plus price among the columns `start:end`, and the column that has it."""
    best = fill_offers(cost[start:end], state.price[start:end], offer[start:end])
    return best, least_tie_rank(best, offer[start:end], state.tie_rank[start:end]) % len(offer)


@inner_kernel
def _shortest_path(
    cost: Floats, root: int, priority_rows: int, state: _Matching, search: _Search
) -> int:
    """Settle columns in order of distance from `root`, and return the step at which the path ends.

    The path ends at a free column if one can be reached. Otherwise it ends at the column of the row
    that is best left out, and the step is UNASSIGNED if that row is the root.
    """
    for column in range(len(state.price)):
        search.open_price[column], search.distance[column] = state.price[column], np.inf
    # `offset` is what the plan's cost changes by when the root comes in and `row` goes out.
    row = root
    offset = 0.0
    step = 0
    weakest, dropped_step = (root < priority_rows, offset), UNASSIGNED
    while True:
        least = relax(cost[row], search.open_price, offset, search.distance)
        if least == np.inf:
            return dropped_step
        column = least_tie_rank(least, search.distance, state.tie_rank) % len(state.tie_rank)
        search.open_price[column] = search.distance[column] = np.inf
        search.row[step], search.offset[step] = row, offset
        search.settled[step], search.settled_at[step] = column, least
        state.tie_rank[column] += len(state.tie_rank)
        row = state.row_of[column]
        if row == UNASSIGNED:
            return step
        offset = least - (cost[row, column] + state.price[column])
        if (row < priority_rows, offset) < weakest:
            weakest, dropped_step = (row < priority_rows, offset), step
        step += 1


@inner_kernel
def _augment(cost: Floats, last_step: int, state: _Matching, search: _Search) -> None:
    """Flip the path that ends at `last_step`, and raise the prices of the settled columns.

    The search does not record each column's parent, because that would make `relax` three times as
    slow. Instead, one walk back through the steps finds the parents on the path: a column's parent
    is a row through which the same sum gives exactly that column's distance.
    """
    column, distance = search.settled[last_step], search.settled_at[last_step]
    if state.row_of[column] != UNASSIGNED:
        state.column_of[state.row_of[column]] = UNASSIGNED
    for step in range(last_step, -1, -1):
        row = search.row[step]
        if search.offset[step] + cost[row, column] + state.price[column] == distance:
            state.row_of[column] = row
            column, state.column_of[row] = state.column_of[row], column
            distance = search.settled_at[step - 1]
    for step in range(last_step):
        state.price[search.settled[step]] += search.settled_at[last_step] - search.settled_at[step]
