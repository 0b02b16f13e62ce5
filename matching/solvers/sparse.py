"""Exact assignment over a list of pairs, in which a row may stay unmatched at a stated cost.

Rows enter one by one, each along a shortest augmenting path. A path ends at a free column, or at a
row that gives up its column. Dijkstra's search queues only what is nearer than the best end so far,
so most searches read a row or two.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers

Indices = NDArray[np.int32]


class _Market(NamedTuple):
    """Every matched row holds its pair of least cost plus price. A free column has no price."""

    starts: Integers
    columns: Indices
    costs: Floats
    chosen: Integers
    price: Floats
    row_of: Indices


class _Search(NamedTuple):
    """By column, the best way found to it; and the columns met, and those waiting in a heap."""

    distance: Floats
    via_row: Indices
    via_pair: Integers
    met: Indices
    heap_distance: Floats
    heap_column: Indices


@kernel
def match_pairs(
    starts: Integers,
    columns: Indices,
    costs: Floats,
    column_count: int,
    unmatched_cost: float,
    chosen: Integers,
) -> None:
    """Minimise the costs of the chosen pairs, plus `unmatched_cost` for each row without one.

    Row r's pairs are `starts[r]:starts[r + 1]` of `columns` and `costs`. `chosen[r]` receives the
    index of its pair, or UNASSIGNED. For the greatest weight, negate it and let `unmatched_cost` be
    0. If that is infinite, as many rows as possible are matched, and at least cost if one side is
    then fully matched.
    """
    row_count, pair_count = len(starts) - 1, starts[-1]
    column_starts = np.zeros(column_count + 2, np.int64)
    for pair in range(pair_count):
        column_starts[columns[pair] + 2] += 1
    surplus_rows = 0
    for row in range(row_count):
        surplus_rows += starts[row + 1] > starts[row]
    for column in range(column_count):
        surplus_rows -= column_starts[column + 2] > 0
        column_starts[column + 2] += column_starts[column + 1]
    if surplus_rows <= 0:
        _place_rows(starts, columns, costs, column_count, unmatched_cost, chosen)
        return

    # A search that finds no free column is the slowest, so the scarcer side does the searching.
    rows, origin = np.empty(pair_count, np.int32), np.empty(pair_count, np.int64)
    column_costs, picked = np.empty(pair_count), np.empty(column_count, np.int64)
    for row in range(row_count):
        chosen[row] = UNASSIGNED
        for pair in range(starts[row], starts[row + 1]):
            place = column_starts[columns[pair] + 1]
            column_starts[columns[pair] + 1] += 1
            rows[place], origin[place], column_costs[place] = row, pair, costs[pair]
    _place_rows(column_starts[:-1], rows, column_costs, row_count, unmatched_cost, picked)
    for place in picked:
        if place != UNASSIGNED:
            chosen[rows[place]] = origin[place]


@kernel
def _place_rows(
    starts: Integers,
    columns: Indices,
    costs: Floats,
    column_count: int,
    unmatched_cost: float,
    chosen: Integers,
) -> None:
    row_of, distance = np.empty(column_count, np.int32), np.empty(column_count)
    market = _Market(starts, columns, costs, chosen, np.empty(column_count), row_of)
    for column in range(column_count):
        market.price[column], row_of[column], distance[column] = 0.0, UNASSIGNED, np.inf
    search = _Search(
        distance,
        np.empty(column_count, np.int32),
        np.empty(column_count, np.int64),
        np.empty(column_count, np.int32),
        np.empty(starts[-1]),
        np.empty(starts[-1], np.int32),
    )
    _augment_all(market, search, unmatched_cost)


@kernel(allocates=False)
def _augment_all(market: _Market, search: _Search, unmatched_cost: float) -> None:
    for row in range(len(market.starts) - 1):
        market.chosen[row] = UNASSIGNED
        _augment(market, search, row, unmatched_cost)


@inner_kernel
def _augment(market: _Market, search: _Search, root: int, unmatched_cost: float) -> None:
    starts, columns, costs, chosen, price, row_of = market
    distance = search.distance
    shortest, last_row, last_pair = np.inf, root, UNASSIGNED
    row, offset, reached, met, queued = root, 0.0, -np.inf, 0, 0
    while True:
        if offset + unmatched_cost < shortest:
            shortest, last_row, last_pair = offset + unmatched_cost, row, UNASSIGNED
        found = queued
        for pair in range(starts[row], starts[row + 1]):
            column = np.uint32(columns[pair])
            # Rounding must not lead back to a column that is settled.
            length = max(offset + costs[pair] + price[column], reached)
            if length >= min(shortest, distance[column]):
                continue
            if row_of[column] == UNASSIGNED:
                shortest, last_row, last_pair = length, row, pair
                continue
            if distance[column] == np.inf:
                search.met[met] = column
                met += 1
            distance[column], search.via_row[column], search.via_pair[column] = length, row, pair
            search.heap_distance[found], search.heap_column[found] = length, column
            found += 1
        for place in range(queued, found):
            if search.heap_distance[place] < shortest:
                _push(search, queued, search.heap_distance[place], search.heap_column[place])
                queued += 1
        while queued and search.heap_distance[0] > distance[search.heap_column[0]]:
            queued = _pop(search, queued)
        if not queued or search.heap_distance[0] >= shortest:
            break
        reached, nearest = search.heap_distance[0], search.heap_column[0]
        queued = _pop(search, queued)
        row = row_of[nearest]
        offset = reached - costs[chosen[row]] - price[nearest]

    for held in search.met[:met]:
        if distance[held] < shortest < np.inf:
            price[held] += shortest - distance[held]
        distance[held] = np.inf
    _shift_along_path(market, search, last_row, last_pair)


@inner_kernel
def _shift_along_path(market: _Market, search: _Search, row: int, pair: int) -> None:
    """Give `row` its `pair`, and each column that comes free to the row that led to it."""
    while True:
        before, market.chosen[row] = market.chosen[row], pair
        if pair != UNASSIGNED:
            market.row_of[market.columns[pair]] = row
        if before == UNASSIGNED:
            return
        row, pair = search.via_row[market.columns[before]], search.via_pair[market.columns[before]]


@inner_kernel
def _push(search: _Search, place: int, distance: float, column: int) -> None:
    """Add to a binary heap of `place` entries."""
    distances, columns = search.heap_distance, search.heap_column
    while place and distances[(place - 1) >> 1] > distance:
        parent = (place - 1) >> 1
        distances[place], columns[place] = distances[parent], columns[parent]
        place = parent
    distances[place], columns[place] = distance, column


@inner_kernel
def _pop(search: _Search, size: int) -> int:
    """Drop the heap's first entry, and give its new size."""
    distances, columns = search.heap_distance, search.heap_column
    size -= 1
    place, child = 0, 1
    while child < size:
        child += distances[child + 1] < distances[child]
        if distances[child] >= distances[size]:
            break
        distances[place], columns[place] = distances[child], columns[child]
        place, child = child, 2 * child + 1
    distances[place], columns[place] = distances[size], columns[size]
    return size
