"""The algorithm of Jonker, Volgenant and Castañón.

An auction places most rows. Each row that is left gets a shortest augmenting path by Dijkstra's
method, and prices change once per path.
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
    add_up,
    best_block,
    first_turn,
    least_of,
    lower_to,
    relax,
)
from matching.solvers.precision import has_extremes, solve_precisely

# Near ties make an auction crawl, so an evicted row bids again only this often in a row.
BIDS_IN_A_ROW = 4
GAVE_UP = -2  # in place of an evicted row, on meeting an extreme cost


class _Market(NamedTuple):
    """Every assigned row holds the column with its least cost plus price."""

    price: Floats
    column_of: Integers
    row_of: Integers
    # A column's index plus a multiple of their count for each visit. Ties go to the first turn: to
    # a free column if there is one, and else to one that earlier searches have not exhausted.
    turn: Floats


class _Search(NamedTuple):
    """A settled column has an infinite toll and distance, which spares `relax` a test."""

    toll: Floats
    distance: Floats
    # Step by step: the row that was scanned, its offset, and the column that was then settled.
    row: Integers
    offset: Floats
    settled: Integers
    settled_at: Floats


def jvc(matrices: CostMatrices) -> Integers:
    # Only a row that is left out can leave prices behind that dwarf the optimum.
    to_place = matrices.cost.shape[2 if places_columns(matrices) else 1]
    return solve_precisely(matrices, partial(solve_by_rows, place_rows=_place_rows), to_place)


@kernel
def _place_rows(costs: Floats, leading: int, column_of: Integers, row_of: Integers) -> bool:
    batch, rows, columns = costs.shape
    reals, integers = np.empty((6, columns + 1)), np.empty((2, columns + 1), np.int64)
    price, turn, toll, distance = (reals[0, :-1], reals[1, :-1], reals[2, :-1], reals[3, :-1])
    search = _Search(toll, distance, integers[0], reals[4], integers[1], reals[5])
    for index in range(batch if rows and columns else 0):
        market = _Market(price, column_of[index], row_of[index], turn)
        if not _auction(costs[index], market, search.distance):
            return False
        _place_the_rest(costs[index], leading, market, search)
    return True


@inner_kernel
def _auction(cost: Floats, market: _Market, offer: Floats) -> bool:
    _open_prices(cost, market.price)
    for column in range(len(market.turn)):
        market.turn[column] = column
    for row in range(len(cost)):
        bidder = row
        for _ in range(BIDS_IN_A_ROW):
            bidder = _bid(cost, bidder, market, offer)
            if bidder == GAVE_UP:
                return False
            if bidder == UNASSIGNED:
                break
    return True


@inner_kernel
def _place_the_rest(cost: Floats, leading: int, market: _Market, search: _Search) -> None:
    for row in range(len(cost)):
        if market.column_of[row] == UNASSIGNED:
            last_step = _shortest_path(cost, row, leading, market, search)
            if last_step != UNASSIGNED:
                _augment(cost, last_step, market, search)


@inner_kernel
def _open_prices(cost: Floats, price: Floats) -> None:
    """Column reduction, if every column is sure to be taken. One that stays free needs price 0."""
    rows, columns = cost.shape
    most = np.inf
    if rows == columns:
        most = -np.inf
        for column in range(columns):
            price[column] = np.inf
        for row in range(rows):
            most = np.inf if has_extremes(cost[row]) else max(most, lower_to(cost[row], price))
    for column in range(columns):
        price[column] = -price[column] if most < np.inf else 0.0


@inner_kernel
def _bid(cost: Floats, row: int, market: _Market, offer: Floats) -> int:
    """Take the best column, and raise its price to the second best. Returns the evicted row."""
    columns = len(offer)
    if columns > 2 * BLOCK:
        start, second, is_ordinary = best_block(cost[row], market.price, row * BLOCK % columns)
        end = min(start + BLOCK, columns)
    else:
        start, end, second, is_ordinary = 0, columns, np.inf, not has_extremes(cost[row])
    if not is_ordinary:
        return GAVE_UP
    best, wanted = _best_offer(cost[row], start, end, market, offer)
    if best == np.inf:
        return UNASSIGNED
    if best == second and market.row_of[wanted] != UNASSIGNED:  # a free one may tie elsewhere
        best, wanted = _best_offer(cost[row], 0, columns, market, offer)
    offer[wanted] = np.inf
    second = min(second, least_of(offer[start:end]))
    if second < np.inf:
        market.price[wanted] += second - best
    evicted = market.row_of[wanted]
    if evicted != UNASSIGNED:
        market.column_of[evicted] = UNASSIGNED
    market.row_of[wanted], market.column_of[row] = row, wanted
    market.turn[wanted] += columns
    return evicted


@inner_kernel
def _best_offer(
    cost: Floats, start: int, end: int, market: _Market, offer: Floats
) -> tuple[float, int]:
    best = add_up(cost[start:end], market.price[start:end], offer[start:end])
    return best, first_turn(best, offer[start:end], market.turn[start:end]) % len(offer)


@inner_kernel
def _shortest_path(cost: Floats, root: int, leading: int, market: _Market, search: _Search) -> int:
    """Settle columns in order of distance, and return the step at which the path ends.

    It ends at a free column, or else at that of the row to leave out: UNASSIGNED for the root.
    """
    for column in range(len(market.price)):
        search.toll[column], search.distance[column] = market.price[column], np.inf
    # `offset` is what the plan's cost changes by when the root comes in and `row` goes out.
    row, offset, step = root, 0.0, 0
    weakest, its_step = (root < leading, offset), UNASSIGNED
    while True:
        least = relax(cost[row], search.toll, offset, search.distance)
        if least == np.inf:
            return its_step
        column = first_turn(least, search.distance, market.turn) % len(market.turn)
        search.toll[column] = search.distance[column] = np.inf
        search.row[step], search.offset[step] = row, offset
        search.settled[step], search.settled_at[step] = column, least
        market.turn[column] += len(market.turn)
        row = market.row_of[column]
        if row == UNASSIGNED:
            return step
        offset = least - (cost[row, column] + market.price[column])
        if (row < leading, offset) < weakest:
            weakest, its_step = (row < leading, offset), step
        step += 1


@inner_kernel
def _augment(cost: Floats, last_step: int, market: _Market, search: _Search) -> None:
    """Flip the path and raise the prices along the search.

    Noting each column's parent would make `relax` three times as slow. One walk back finds those on
    the path: a parent is a row through which the same sum gives the column's distance.
    """
    column, distance = search.settled[last_step], search.settled_at[last_step]
    if market.row_of[column] != UNASSIGNED:
        market.column_of[market.row_of[column]] = UNASSIGNED
    for step in range(last_step, -1, -1):
        row = search.row[step]
        if search.offset[step] + cost[row, column] + market.price[column] == distance:
            market.row_of[column] = row
            column, market.column_of[row] = market.column_of[row], column
            distance = search.settled_at[step - 1]
    for step in range(last_step):
        market.price[search.settled[step]] += search.settled_at[last_step] - search.settled_at[step]
