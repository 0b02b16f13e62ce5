"""A grid, for speed alone: a search for vehicles starts near the rider and stops early."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.rides.city import ZONE_M, City
from sim.rides.city.routes import kept
from sim.rides.city.travel import DETOUR, east_north

SIDE = 32  # columns and rows, each with an equal share of the city


class Cells(NamedTuple):
    edges_m: np.ndarray  # (east or north, edge): the outer cells have no end
    of_junction: np.ndarray
    around: np.ndarray  # (hour, to cell, rank) -> a cell, and the least seconds from it; ascending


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
    metres, travel = city.metres(np.arange(city.junctions)), city.travel
    edges = _edges(metres)
    column, row = map(np.searchsorted, edges, metres.T)
    cell = np.unique(column * SIDE + row, return_inverse=True)[1]
    order = np.argsort(cell)
    starts = np.flatnonzero(np.diff(cell[order], prepend=-1))

    def least(table: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(table[order], starts).T

    def around() -> np.ndarray:
        return _ranked(np.stack([least(least(table)) for table in travel.seconds]))

    streets = travel.first_street, travel.street_end, travel.street_s
    return Cells(edges, cell, kept(around, cell, *streets))


def _in_the_open(city: City) -> Cells:
    within_zone = np.linspace(-ZONE_M / 2, ZONE_M / 2, SIDE)[:, None, None]
    edges = _edges((city.zone_m + within_zone).reshape(-1, 2))
    low = np.pad(edges, [(0, 0), (1, 0)], constant_values=-np.inf)
    high = np.pad(edges, [(0, 0), (0, 1)], constant_values=np.inf)
    ahead = np.maximum(low[:, :, None] - high[:, None, :], 0)
    east, north = np.maximum(ahead, ahead.swapaxes(1, 2))
    km = np.hypot(east[:, None, :, None], north[None, :, None, :]) * DETOUR / 1000
    seconds = np.minimum(km / city.travel.speed_km_per_s, np.iinfo(np.uint16).max)
    around = _ranked(seconds.astype(np.uint16).reshape(1, SIDE**2, SIDE**2))
    around.flags.writeable = False  # as that of roads is, so that both share their kernels
    return Cells(edges, np.empty(0, np.int64), around)


def _ranked(seconds: np.ndarray) -> np.ndarray:
    order = np.argsort(seconds, kind="stable")
    ranked = np.stack([order.astype(np.uint16), np.take_along_axis(seconds, order, -1)], -1)
    return np.ascontiguousarray(ranked)
