"""A spatial index, with which the search for a rider's vehicles starts nearby and stops early.

The city is cut into a grid of cells. Each cell has a list of all cells, in order of a lower bound
on the drive from them. Cells serve speed alone and change no result, unlike the policies' zones.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.rides.city import ZONE_M, City
from sim.rides.city.routes import cached_on_disk
from sim.rides.city.travel import DETOUR, east_north

SIDE = 32  # the number of columns and of rows. Each holds an equal share of the city's places


class Cells(NamedTuple):
    edges_m: np.ndarray  # by (east or north, edge). The outermost cells have no outer edge
    of_junction: np.ndarray  # each junction's cell; empty in a city without roads

    # By (hour, destination cell, rank): a cell, and the least seconds of any drive from it.
    nearest_first: np.ndarray


@kernel(allocates=False)
def cell_of(cells: Cells, place: int) -> int:
    if len(cells.of_junction):
        return cells.of_junction[place]
    east, north = east_north(place)
    column = row = 0
    for edge in range(SIDE - 1):
        column += cells.edges_m[0, edge] <= east
        row += cells.edges_m[1, edge] <= north
    return column * SIDE + row


@lru_cache(maxsize=2)
def cells_of_city(city: City) -> Cells:
    return _on_roads(city) if city.junctions else _in_the_open(city)


def _edges(metres: np.ndarray) -> np.ndarray:
    return np.quantile(metres, np.arange(1, SIDE) / SIDE, axis=0).T.copy()


def _on_roads(city: City) -> Cells:
    """Only the cells that hold a junction are numbered. Bounds come from the routes' tables."""
    travel = city.travel
    metres = city.metres(np.arange(city.junctions))
    edges = _edges(metres)
    column = np.searchsorted(edges[0], metres[:, 0])
    row = np.searchsorted(edges[1], metres[:, 1])
    cell = np.unique(column * SIDE + row, return_inverse=True)[1]
    by_cell = np.argsort(cell)
    cell_starts = np.flatnonzero(np.diff(cell[by_cell], prepend=-1))

    def least_by_cell(table: np.ndarray) -> np.ndarray:
        """Reduce the rows to cells and transpose, so that two calls reduce both axes."""
        return np.minimum.reduceat(table[by_cell], cell_starts).T

    def rank_cells() -> np.ndarray:
        return _ranked(np.stack([least_by_cell(least_by_cell(each)) for each in travel.seconds]))

    streets = travel.first_street, travel.street_end, travel.street_s
    return Cells(edges, cell, cached_on_disk(rank_cells, cell, *streets))


def _in_the_open(city: City) -> Cells:
    """Bounds come from the straight gap between two cells' rectangles."""
    within_zone = np.linspace(-ZONE_M / 2, ZONE_M / 2, SIDE)[:, None, None]
    edges = _edges((city.zone_m + within_zone).reshape(-1, 2))
    low = np.pad(edges, [(0, 0), (1, 0)], constant_values=-np.inf)
    high = np.pad(edges, [(0, 0), (0, 1)], constant_values=np.inf)
    ahead = np.maximum(low[:, :, None] - high[:, None, :], 0)
    east, north = np.maximum(ahead, ahead.swapaxes(1, 2))
    km = np.hypot(east[:, None, :, None], north[None, :, None, :]) * DETOUR / 1000
    seconds = np.minimum(km / city.travel.speed_km_per_s, np.iinfo(np.uint16).max)
    nearest_first = _ranked(seconds.astype(np.uint16).reshape(1, SIDE**2, SIDE**2))
    # The array for roads is read-only. With the same type here, numba compiles only once.
    nearest_first.flags.writeable = False
    return Cells(edges, np.empty(0, np.int64), nearest_first)


def _ranked(seconds: np.ndarray) -> np.ndarray:
    """Turn seconds by (hour, to cell, from cell) into `Cells.nearest_first`."""
    order = np.argsort(seconds, kind="stable")
    ranked = np.stack([order.astype(np.uint16), np.take_along_axis(seconds, order, -1)], -1)
    return np.ascontiguousarray(ranked)
