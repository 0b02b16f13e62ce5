"""Sparse assignment by successive shortest paths, in which a row may stay unmatched at a cost.

Rows enter one by one, each along a shortest augmenting path. A path ends at a free column, or at a
row that gives up its column. Dijkstra's search queues only the columns that are nearer than the
best end so far, so most searches read only a row or two.

`optimum` uses this to solve a whole graph. A caller that works out its pairs only as they are
needed, as the ride-hailing dispatcher does, keeps a `Market` and calls `add_row` itself.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers

Indices = NDArray[np.int32]


class _Search(NamedTuple):
    """The working arrays of Dijkstra's search."""

    distance: Floats  # by column: the length of the shortest known path to it
    via_row: Indices  # by column: the last row and the last pair of that path
    via_pair: Integers
    met: Indices  # the columns whose distance must be reset after the search
    heap_distance: Floats  # a binary heap of the columns that wait to be settled
    heap_column: Indices
    pairs_read: Integers  # one number: the work of all searches so far


class Market(NamedTuple):
    """A matching, with the column prices (dual variables) that prove it optimal.

    Every matched row holds its pair of least cost plus price, and a free column has the price 0.
    """

    # The caller fills these in. Row r has the pairs `start[r]:end[r]` of `columns` and `costs`.
    start: Integers
    end: Integers
    unmatched_cost: Floats
    columns: Indices
    costs: Floats
    # `add_row` keeps these up to date.
    chosen: Integers  # by row: the index of its pair, or UNASSIGNED
    row_of: Indices
    price: Floats
    search: _Search


@kernel
def new_market(rows: int, column_count: int, columns: Indices, costs: Floats) -> Market:
    """An empty market for `rows` rows, whose pairs are or will be in `columns` and `costs`."""
    search = _Search(
        np.empty(column_count),
        np.empty(column_count, np.int32),
        np.empty(column_count, np.int64),
        np.empty(column_count, np.int32),
        np.empty(len(columns)),
        np.empty(len(columns), np.int32),
        np.zeros(1, np.int64),
    )
    market = Market(
        np.empty(rows, np.int64),
        np.empty(rows, np.int64),
        np.empty(rows),
        columns,
        costs,
        np.empty(rows, np.int64),
        np.empty(column_count, np.int32),
        np.empty(column_count),
        search,
    )
    for column in range(column_count):
        search.distance[column] = np.inf
        market.row_of[column], market.price[column] = UNASSIGNED, 0.0
    return market


@kernel(allocates=False)
def add_row(market: Market, root: int) -> int:
    """Add the row `root` to the optimum, and return the row that is left unmatched, or UNASSIGNED.

    A row that was left unmatched may be added again, with other pairs and another unmatched cost.
    """
    start, end, unmatched_cost, columns, costs, chosen, row_of, price, search = market
    distance = search.distance
    chosen[root] = UNASSIGNED
    # The best path so far ends when `last_row` takes `last_pair`, or else stays unmatched.
    shortest, last_row, last_pair = np.inf, root, UNASSIGNED
    # The row to scan, and the change in cost if the root comes in and that row goes out.
    row, offset = root, 0.0
    reached = -np.inf  # the distance of the column that was settled last
    met = queued = 0
    while True:
        if offset + unmatched_cost[row] < shortest:
            shortest, last_row, last_pair = offset + unmatched_cost[row], row, UNASSIGNED
        found = queued
        search.pairs_read[0] += end[row] - start[row]
        for pair in range(start[row], end[row]):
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
        # The new entries join the heap only now, when the scan may have found a shorter path.
        for place in range(queued, found):
            if search.heap_distance[place] < shortest:
                _push(search, queued, search.heap_distance[place], search.heap_column[place])
                queued += 1
        # Drop the entries of columns that were later reached by a shorter way.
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
    _shift_along_path(market, last_row, last_pair)
    return last_row if last_pair == UNASSIGNED else UNASSIGNED


@inner_kernel
def _shift_along_path(market: Market, row: int, pair: int) -> None:
    """Give `row` its `pair`, and each column that comes free to the row that led to it."""
    while True:
        before = market.chosen[row]
        market.chosen[row] = pair
        if pair != UNASSIGNED:
            market.row_of[market.columns[pair]] = row
        if before == UNASSIGNED:
            return
        freed = market.columns[before]
        row, pair = market.search.via_row[freed], market.search.via_pair[freed]


@inner_kernel
def _push(search: _Search, place: int, distance: float, column: int) -> None:
    """Add an entry to the heap, which has `place` entries so far."""
    distances, columns = search.heap_distance, search.heap_column
    while place and distances[(place - 1) >> 1] > distance:
        parent = (place - 1) >> 1
        distances[place], columns[place] = distances[parent], columns[parent]
        place = parent
    distances[place], columns[place] = distance, column


@inner_kernel
def _pop(search: _Search, size: int) -> int:
    """Drop the heap's first entry, and return its new size."""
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
