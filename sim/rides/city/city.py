"""A city: its places, the drives between them, and the zones that policies think in."""

import pickle
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree

from data import InputError
from data.formats.places import EARTH_RADIUS_KM
from data.formats.roads import Roads
from sim.rides.city.routes import road_travel
from sim.rides.city.travel import HOUR_S, Travel, drives, pack, unpack

SPEED_KMH = 18.0
STEADY_PACE = (1.0,) * 24
ZONE_M = 750.0  # the side of a zone, doubled until there are at most MAX_ZONES
MAX_ZONES = 512


@dataclass(frozen=True, eq=False)
class City:
    """Points are (latitude, longitude) in degrees. Zones are the squares that hold a point."""

    centre: np.ndarray  # the point that metres are measured from
    zone_m: np.ndarray  # (zone, east or north): the middle of its square
    speed_kmh: float = SPEED_KMH
    roads: Roads | None = None
    pace: tuple[float, ...] = STEADY_PACE  # by hour: a drive takes this many times as long

    @classmethod
    def on_roads(cls, roads: Roads, speed_kmh: float = SPEED_KMH) -> Self:
        """The speed holds where the roads have no times."""
        around = cls.around(roads.junction_point, speed_kmh)
        return cls(around.centre, around.zone_m, speed_kmh, roads)

    @classmethod
    def around(cls, points: np.ndarray, speed_kmh: float = SPEED_KMH) -> Self:
        """A city without roads. The first point fixes its lattice, so later ones move no zone."""
        if not 1 <= speed_kmh <= 200:
            raise InputError(f"the speed must be from 1 to 200 km/h, not {speed_kmh:g}")
        centre, side_m = np.round(points[0], 1), ZONE_M
        squares = np.unique(pack(_metres(points, centre) // side_m))
        while len(squares) > MAX_ZONES:
            squares, side_m = np.unique(pack(unpack(squares) // 2)), 2 * side_m
        return cls(centre, (unpack(squares) + 0.5) * side_m, speed_kmh)

    @property
    def zones(self) -> int:
        return len(self.zone_m)

    @property
    def junctions(self) -> int:
        return 0 if self.roads is None else len(self.roads.junction_point)

    @cached_property
    def travel(self) -> Travel:
        pace = np.array(self.pace, float)
        if self.roads is not None:
            return road_travel(self.roads, self.speed_kmh, pace)
        tables, none = np.empty((1, 0, 0), np.uint16), np.empty((1, 0), np.int64)
        tables.flags.writeable = False  # as those of roads are, so that both share their kernels
        return Travel(tables, tables[0], none[0], none[0], none, self.speed_kmh / HOUR_S, pace)

    @cached_property
    def zone_place(self) -> np.ndarray:
        """Where a vehicle goes when it is sent to each zone."""
        if self.roads is None:
            return pack(self.zone_m)
        zone, place = self._junction_zone, self._junction_tree.query(self.zone_m)[1]
        for each in np.unique(zone):
            inside = np.flatnonzero(zone == each)
            metres = self.metres(inside)
            place[each] = inside[np.square(metres - metres.mean(axis=0)).sum(axis=1).argmin()]
        return place

    @cached_property
    def zone_drive_s(self) -> np.ndarray:
        """(hour, from zone, to zone), for 24 hours."""
        hours = len(self.travel.seconds) if self.pace == STEADY_PACE else 24
        start_s = np.arange(hours)[:, None, None] * HOUR_S
        seconds = self.drive_s(self.zone_place[:, None], self.zone_place, start_s)
        return np.broadcast_to(seconds, (24, self.zones, self.zones))

    def places(self, points: np.ndarray) -> np.ndarray:
        """On roads, the nearest junctions."""
        metres = _metres(points, self.centre)
        return pack(metres) if self.roads is None else self._junction_tree.query(metres)[1]

    def metres(self, places: np.ndarray) -> np.ndarray:
        """East and north of the centre."""
        return unpack(places) if self.roads is None else self._junction_tree.data[places]

    def points(self, places: np.ndarray) -> np.ndarray:
        return self.centre + self.metres(places)[..., ::-1] / _metres_per_degree(self.centre)

    def zones_of(self, places: np.ndarray) -> np.ndarray:
        if self.roads is None:
            return KDTree(self.zone_m).query(unpack(places) + 0.25)[1]  # off the squares' edges
        return self._junction_zone[places]

    def drive_s(self, origin: Any, destination: Any, start_s: Any) -> np.ndarray:
        """Whole seconds between places. The arguments broadcast."""
        origin, destination, start_s = np.broadcast_arrays(origin, destination, start_s)
        return self._drives(origin, destination, start_s.astype(float).ravel())

    def km(self, origin: Any, destination: Any) -> np.ndarray:
        origin, destination = np.broadcast_arrays(origin, destination)
        return self._drives(origin, destination, np.empty(0))

    def _drives(self, origin: np.ndarray, to: np.ndarray, start_s: np.ndarray) -> np.ndarray:
        ends = origin.astype(np.int64).ravel(), to.astype(np.int64).ravel()
        return drives(self.travel, *ends, start_s).reshape(origin.shape)

    @cached_property
    def _junction_tree(self) -> KDTree:
        assert self.roads is not None
        return KDTree(_metres(self.roads.junction_point, self.centre))

    @cached_property
    def _junction_zone(self) -> np.ndarray:
        return KDTree(self.zone_m).query(self._junction_tree.data)[1]

    def __reduce__(self) -> tuple[Any, ...]:
        """The tables stay behind, and a process that gets the same city again keeps its own."""
        return _received, (pickle.dumps([getattr(self, each.name) for each in fields(self)]),)


@lru_cache(maxsize=2)
def _received(parts: bytes) -> City:
    return City(*pickle.loads(parts))


def _metres_per_degree(centre: np.ndarray) -> np.ndarray:
    return np.radians(1000 * EARTH_RADIUS_KM) * np.array([1, np.cos(np.radians(centre[0]))])


def _metres(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    degrees = (points - centre + 180) % 360 - 180
    return (degrees * _metres_per_degree(centre))[..., ::-1]
