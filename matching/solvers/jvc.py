"""The algorithm of Jonker, Volgenant and Castañón.

A few rounds of an auction place most rows. Each row that is left gets a shortest augmenting path
by Dijkstra's method, and prices change once per path.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Flags, Floats, Integers
from matching.solvers.augmenting import augment
from matching.solvers.reduction import solve_reduced

AUCTION_ROUNDS = 2


class _Market(NamedTuple):
    """Every assigned row holds the column with its least weight plus price."""

    price: Floats
    row_of: Integers
    distance: Floats
    parent_row: Integers
    settled: Flags


def jvc(matrices: CostMatrices) -> Integers:
    return solve_reduced(matrices, _assign_rows)


@kernel
def _assign_rows(weights: Floats) -> Integers:
    batch, rows, columns = weights.shape
    column_of = np.full((batch, rows), UNASSIGNED)
    market = _Market(
        price=np.empty(columns),
        row_of=np.empty(columns, np.int64),
        distance=np.empty(columns),
        parent_row=np.empty(columns, np.int64),
        settled=np.empty(columns, np.bool_),
    )
    for index in range(batch):
        _solve(weights[index], market, column_of[index])
    return column_of


@inner_kernel
def _solve(weight: Floats, market: _Market, column_of: Integers) -> None:
    # There is no column reduction: in a wide matrix, columns that stay free must keep price 0.
    market.price[:] = 0.0
    market.row_of[:] = UNASSIGNED
    for _ in range(AUCTION_ROUNDS):
        for row in range(len(weight)):
            if column_of[row] == UNASSIGNED:
                _bid(weight, row, market, column_of)
    for row in range(len(weight)):
        if column_of[row] == UNASSIGNED:
            free_column = _shortest_path(weight, row, market)
            _raise_prices(market.distance[free_column], market)
            augment(free_column, market.parent_row, market.row_of, column_of)


@inner_kernel
def _bid(weight: Floats, row: int, market: _Market, column_of: Integers) -> None:
    """Take the best column, and raise its price until the second best is as good."""
    best, second, wanted = np.inf, np.inf, UNASSIGNED
    for column in range(len(market.price)):
        offer = weight[row, column] + market.price[column]
        if offer < best or (offer == best and market.row_of[column] == UNASSIGNED):
            best, second, wanted = offer, best, column
        elif offer < second:
            second = offer
    if second < np.inf:
        market.price[wanted] += second - best
    if market.row_of[wanted] != UNASSIGNED:
        column_of[market.row_of[wanted]] = UNASSIGNED
    market.row_of[wanted], column_of[row] = row, wanted


@inner_kernel
def _shortest_path(weight: Floats, row: int, market: _Market) -> int:
    """Settle columns in order of distance from an unassigned row, up to the first free one."""
    market.distance[:] = np.inf
    market.settled[:] = False
    offset = 0.0
    while True:
        column = _relax(weight, row, offset, market)
        market.settled[column] = True
        row = market.row_of[column]
        if row == UNASSIGNED:
            return column
        offset = market.distance[column] - weight[row, column] - market.price[column]


@inner_kernel
def _relax(weight: Floats, row: int, offset: float, market: _Market) -> int:
    """Shorten paths through a row, and return the nearest unsettled column; a free one on ties."""
    least, nearest = np.inf, UNASSIGNED
    for column in range(len(market.price)):
        if not market.settled[column]:
            through_row = offset + weight[row, column] + market.price[column]
            if through_row < market.distance[column]:
                market.distance[column], market.parent_row[column] = through_row, row
            distance = market.distance[column]
            if distance < least or (distance == least and market.row_of[column] == UNASSIGNED):
                least, nearest = distance, column
    return nearest


@inner_kernel
def _raise_prices(path_length: float, market: _Market) -> None:
    for column in range(len(market.price)):
        if market.settled[column]:
            market.price[column] += path_length - market.distance[column]
