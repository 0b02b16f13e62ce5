"""List the allowed cells of a batch of cost matrices, with the features that the network reads."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import CostMatrices
from matching.instances import Floats, Integers

FEATURES = 18
LINEAR_RANGE = 6.0  # the linear form of a reduced cost is cut off at this many units


class Links(NamedTuple):
    """The links of a batch in one flat list. Instance i has those in `start[i]:start[i + 1]`.

    Rows and columns are numbered through the whole batch, so no two instances share a number.
    """

    start: Integers
    row: Integers
    column: Integers
    is_slot: np.ndarray
    cost: Floats  # in the instance's own unit; see `_cost_unit`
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
    _fill_features(links)
    return links


@kernel
def _fill_features(links: Links) -> None:
    """Fill in the features, and change the costs to each instance's own unit.

    Adding a constant to a row or a column rarely changes the best plan. So the network sees
    reduced costs: less the row's least, less the column's least, and less both, in either order.
    A vehicle's requests and its slots count as two half rows here, since one is never traded for
    the other.
    """
    batch, rows, columns = links.shape
    column, cost = links.column, links.cost
    half_row = 2 * links.row + links.is_slot
    over_row = _excess(cost, half_row, 2 * batch * rows)
    over_column = _excess(cost, column, batch * columns)
    row_first = _excess(over_row, column, batch * columns)
    column_first = _excess(over_column, half_row, 2 * batch * rows)
    half_row_links = np.bincount(half_row, minlength=2 * batch * rows)
    column_links = np.bincount(column, minlength=batch * columns)
    for index in range(batch):
        first, last = links.start[index], links.start[index + 1]
        own_half_rows = half_row_links[2 * index * rows : 2 * (index + 1) * rows]
        # Only vehicles that may serve some request count, and requests that some vehicle may serve.
        vehicles = np.count_nonzero(own_half_rows[::2])
        non_chargers = np.count_nonzero((own_half_rows[::2] > 0) & (own_half_rows[1::2] == 0))
        requests = 0.0
        for link in range(first, last):  # the links of each request's column add up to 1
            requests += (not links.is_slot[link]) / column_links[column[link]]
        requests = np.rint(requests)
        size = max(1.0, min(float(vehicles), requests))
        unit = _cost_unit(
            row_first[first:last], over_row[first:last], over_column[first:last], size
        )
        for link in range(first, last):
            out = links.features[link]
            request_half = 2 * links.row[link]
            cost[link] /= unit
            # The four reduced costs, each in a linear and in a saturating form.
            for place, excess in enumerate((over_row, over_column, row_first, column_first)):
                out[place] = min(excess[link] / unit, LINEAR_RANGE) / 2
                out[4 + place] = _squash(excess[link] / unit / 4)
            # Whether the link is to a slot, and whether its vehicle could charge.
            out[8] = links.is_slot[link]
            out[9] = half_row_links[request_half + 1] > 0
            # How few options its row and its column have, and how many are forbidden to them.
            out[10] = 1 / half_row_links[half_row[link]]
            out[11] = 1 / column_links[column[link]]
            out[12] = _squash(requests - half_row_links[request_half])
            out[13] = _squash((vehicles - column_links[column[link]]) * (1.0 - out[8]))
            # The instance's balance of vehicles and requests, and its size.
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
def _cost_unit(reduced: Floats, over_row: Floats, over_column: Floats, size: float) -> float:
    """About the difference in cost that decides between two good links of an instance.

    It is based on the mean reduced cost. In a larger instance, good options lie closer together, so
    the unit shrinks with the square root of the size.
    """
    total = reduced.sum() + 0.02 * (over_row.sum() + over_column.sum())
    return 2 * total / len(reduced) / np.sqrt(size) if total > 0 else 1.0


@inner_kernel
def _squash(value: float) -> float:
    """The softsign function, scaled to lie between -2 and 2."""
    return 2 * value / (1 + abs(value))
