"""A batch of cost matrices as one flat list of their allowed cells, with features."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import CostMatrices
from matching.instances import Floats, Integers

FEATURES = 18
LINEAR_RANGE = 6.0


class Links(NamedTuple):
    """Rows and columns are numbered through the whole batch; instance i has `start[i:i + 2]`."""

    start: Integers
    row: Integers
    column: Integers
    is_slot: np.ndarray
    cost: Floats  # in units of the instance's decisive differences
    features: np.ndarray
    shape: tuple[int, int, int]  # of the matrices


def list_links(matrices: CostMatrices) -> Links:
    batch, rows, columns = matrices.cost.shape
    allowed = np.isfinite(matrices.cost)
    cells = np.flatnonzero(allowed)
    row, own_column = np.divmod(cells, columns)
    links = Links(
        start=np.append(0, allowed.sum(axis=(1, 2)).cumsum()),
        row=row,
        column=row // rows * columns + own_column,
        is_slot=own_column >= matrices.request_columns,
        cost=matrices.cost.ravel()[cells],
        features=np.empty((len(cells), FEATURES), np.float32),
        shape=(batch, rows, columns),
    )
    _describe(links)
    return links


@kernel
def _describe(links: Links) -> None:
    """Adding a constant to a row or a column rarely changes the best plan, so costs are shown
    less their row's least, their column's least, and both. A row's requests and its slots count
    as two rows here, since one is never traded for the other.
    """
    batch, rows, columns = links.shape
    side, column, cost = 2 * links.row + links.is_slot, links.column, links.cost
    over_row, over_column = (
        _excess(cost, side, 2 * batch * rows),
        _excess(cost, column, batch * columns),
    )
    row_first = _excess(over_row, column, batch * columns)
    column_first = _excess(over_column, side, 2 * batch * rows)
    side_links = np.bincount(side, minlength=2 * batch * rows)
    column_links = np.bincount(column, minlength=batch * columns)
    for index in range(batch):
        first, last = links.start[index], links.start[index + 1]
        own_sides = side_links[2 * index * rows : 2 * (index + 1) * rows]
        vehicles = np.count_nonzero(own_sides[::2])
        non_chargers = np.count_nonzero((own_sides[::2] > 0) & (own_sides[1::2] == 0))
        requests = 0.0
        for link in range(first, last):
            requests += (not links.is_slot[link]) / column_links[column[link]]
        requests = np.rint(requests)
        size = max(1.0, min(float(vehicles), requests))
        unit = _unit(row_first[first:last], over_row[first:last], over_column[first:last], size)
        for link in range(first, last):
            out, request_side = links.features[link], 2 * links.row[link]
            cost[link] /= unit
            for place, excess in enumerate((over_row, over_column, row_first, column_first)):
                out[place] = min(excess[link] / unit, LINEAR_RANGE) / 2
                out[4 + place] = _squash(excess[link] / unit / 4)
            out[8] = links.is_slot[link]
            out[9] = side_links[request_side + 1] > 0  # the vehicle could charge
            out[10] = 1 / side_links[side[link]]
            out[11] = 1 / column_links[column[link]]
            out[12] = _squash(requests - side_links[request_side])
            out[13] = _squash((vehicles - column_links[column[link]]) * (1.0 - out[8]))
            out[14] = np.sign(vehicles - requests)
            out[15] = (vehicles - requests) / max(1.0, vehicles, requests)
            out[16] = _squash(non_chargers - requests + 0.5)
            out[17] = 1 / np.sqrt(size)


@kernel
def _excess(values: Floats, groups: Integers, count: int) -> Floats:
    """Each value less the least of its group."""
    least = np.full(count, np.inf)
    for value, group in zip(values, groups):  # noqa: B905
        least[group] = min(least[group], value)
    return values - least[groups]


@inner_kernel
def _unit(reduced: Floats, over_row: Floats, over_column: Floats, size: float) -> float:
    """In a larger instance good options lie closer together, so the unit shrinks with it."""
    total = reduced.sum() + 0.02 * (over_row.sum() + over_column.sum())
    return 2 * total / len(reduced) / np.sqrt(size) if total > 0 else 1.0


@inner_kernel
def _squash(value: float) -> float:
    return 2 * value / (1 + abs(value))
