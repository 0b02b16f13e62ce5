"""A city: its places, the drives between them, and the zones in which policies count."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from data import InputError
from data.formats.places import EARTH_RADIUS_KM, in_space_km
from data.formats.roads import Roads
from sim.rides.city.routes import road_travel
from sim.rides.city.travel import HOUR_S, Travel, each_drive_km, each_drive_s, pack, unpack

SPEED_KMH = 18.0
STEADY_PACE = (1.0,) * 24
ZONE_M = 750.0  # the side of a zone, doubled until there are at most MAX_ZONES
MAX_ZONES = 512
OFF_ROAD_M = 500.0  # a point that is farther from every junction is off the roads
REGION_M = 100_000.0  # without roads, a point that is farther from every zone is elsewhere


@dataclass(frozen=True, eq=False)
class City:
    """A city with a road network, or one that is open ground, on which vehicles drive straight.

    A *point* is a latitude and a longitude, in degrees. A *place* is a whole number at which a
    vehicle can stand, as `travel` describes. A *zone* is a square of a grid. Only the squares that
    hold a known point are zones, and any other place belongs to the nearest of them.
    """

    centre: np.ndarray  # the point that metres are measured from
    zone_m: np.ndarray  # (zone, east or north): the middle of its square
    speed_kmh: float = SPEED_KMH
    roads: Roads | None = None
    pace: tuple[float, ...] = STEADY_PACE  # by hour: a drive takes this many times as long

    @classmethod
    def on_roads(cls, roads: Roads, speed_kmh: float = SPEED_KMH) -> Self:
        """A city on a road network. The speed is used only if the roads have no times."""
        around = cls.around(roads.junction_point, speed_kmh)
        return cls(around.centre, around.zone_m, speed_kmh, roads)

    @classmethod
    def around(cls, points: np.ndarray, speed_kmh: float = SPEED_KMH) -> Self:
        """A city without roads, whose zones cover these points.

        The first point alone fixes the grid, so that later trips cannot shift a zone.
        """
        if not 1 <= speed_kmh <= 200:
            raise InputError(f"the speed must be from 1 to 200 km/h, not {speed_kmh:g}")
        centre = np.round(points[0], 1)
        side_m = ZONE_M
        squares = np.unique(pack(_metres(points, centre) // side_m))
        while len(squares) > MAX_ZONES:
            squares = np.unique(pack(unpack(squares) // 2))
            side_m *= 2
        return cls(centre, (unpack(squares) + 0.5) * side_m, speed_kmh)

    @property
    def zones(self) -> int:
        return len(self.zone_m)

    @property
    def zone_side_m(self) -> float:
        """The least distance between the middles of two zones."""
        if self.zones == 1:
            return ZONE_M
        distance_m, _ = KDTree(self.zone_m).query(self.zone_m, k=2)  # the first is the zone itself
        return float(distance_m[:, 1].min())

    @property
    def junctions(self) -> int:
        return 0 if self.roads is None else len(self.roads.junction_point)

    @cached_property
    def travel(self) -> Travel:
        """What kernels need to work out a drive."""
        pace = np.array(self.pace, float)
        if self.roads is not None:
            return road_travel(self.roads, self.speed_kmh, pace)
        no_tables = np.empty((1, 0, 0), np.uint16)
        no_streets = np.empty((1, 0), np.int64)
        # The tables of roads are read-only. With the same types here, numba compiles only once.
        no_tables.flags.writeable = False
        return Travel(
            seconds=no_tables,
            distance=no_tables[0],
            first_street=no_streets[0],
            street_end=no_streets[0],
            street_s=no_streets,
            speed_km_per_s=self.speed_kmh / HOUR_S,
            pace=pace,
        )

    @cached_property
    def zone_place(self) -> np.ndarray:
        """For each zone, where a vehicle goes when it is sent there.

        That is the middle of its square or, on roads, the most central of its junctions.
        """
        if self.roads is None:
            return pack(self.zone_m)
        place = self._junction_tree.query(self.zone_m)[1]
        for zone in np.unique(self._junction_zone):
            inside = np.flatnonzero(self._junction_zone == zone)
            metres = self.metres(inside)
            place[zone] = inside[np.square(metres - metres.mean(axis=0)).sum(axis=1).argmin()]
        return place

    @cached_property
    def zone_drive_s(self) -> np.ndarray:
        """The seconds of a drive, by (hour of the day, from zone, to zone)."""
        hours = len(self.travel.seconds) if self.pace == STEADY_PACE else 24
        start_s = np.arange(hours)[:, None, None] * HOUR_S
        seconds = self.drive_s(self.zone_place[:, None], self.zone_place, start_s)
        return np.broadcast_to(seconds, (24, self.zones, self.zones))

    def places(self, points: np.ndarray) -> np.ndarray:
        """The place of each point. On roads, that is the nearest junction."""
        metres = _metres(points, self.centre)
        return pack(metres) if self.roads is None else self._junction_tree.query(metres)[1]

    def metres(self, places: np.ndarray) -> np.ndarray:
        """How far east and north of the centre each place is."""
        return unpack(places) if self.roads is None else self._junction_tree.data[places]

    def points(self, places: np.ndarray) -> np.ndarray:
        return self.points_at(self.metres(places))

    def points_at(self, metres: np.ndarray) -> np.ndarray:
        """The points that are so far east and north of the centre."""
        return self.centre + metres[..., ::-1] / _metres_per_degree(self.centre)

    def is_within(self, points: np.ndarray, distance_m: float) -> np.ndarray:
        """Whether each point is that near a junction or, without roads, the middle of a zone."""
        limit_km = distance_m / 1000
        found_km, _ = self._globe_tree.query(in_space_km(points), distance_upper_bound=limit_km)
        return np.isfinite(found_km)

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Whether a vehicle can stand at each point: on the roads, or else in the city's region."""
        return self.is_within(points, OFF_ROAD_M if self.roads else REGION_M)

    def zones_of(self, places: np.ndarray) -> np.ndarray:
        if self.roads is None:
            # The shift keeps a place off the edge between two squares, where both are as near.
            return KDTree(self.zone_m).query(unpack(places) + 0.25)[1]
        return self._junction_zone[places]

    def drive_s(self, origin: ArrayLike, destination: ArrayLike, start_s: ArrayLike) -> np.ndarray:
        """The whole seconds of each drive between two places. The arguments broadcast."""
        origins, destinations, starts_s = np.broadcast_arrays(origin, destination, start_s)
        seconds = each_drive_s(
            self.travel, _flat(origins), _flat(destinations), starts_s.astype(float).ravel()
        )
        return seconds.reshape(origins.shape)

    def km(self, origin: ArrayLike, destination: ArrayLike) -> np.ndarray:
        """The length of each drive between two places. The arguments broadcast."""
        origins, destinations = np.broadcast_arrays(origin, destination)
        km = each_drive_km(self.travel, _flat(origins), _flat(destinations))
        return km.reshape(origins.shape)

    @cached_property
    def _globe_tree(self) -> KDTree:
        known = self.roads.junction_point if self.roads else self.points(self.zone_place)
        return KDTree(in_space_km(known))

    @cached_property
    def _junction_tree(self) -> KDTree:
        assert self.roads is not None
        return KDTree(_metres(self.roads.junction_point, self.centre))

    @cached_property
    def _junction_zone(self) -> np.ndarray:
        return KDTree(self.zone_m).query(self._junction_tree.data)[1]

    def __reduce__(self) -> tuple[Callable[[bytes], "City"], tuple[bytes]]:
        """Pickle the fields alone, since the cached tables are large.

        A worker that receives the same city again gets the same object, with its tables.
        """
        values = [getattr(self, each.name) for each in fields(self)]
        return _unpickled, (pickle.dumps(values),)


@lru_cache(maxsize=2)
def _unpickled(values: bytes) -> City:
    return City(*pickle.loads(values))


def _flat(places: np.ndarray) -> np.ndarray:
    return places.astype(np.int64).ravel()


def _metres_per_degree(centre: np.ndarray) -> np.ndarray:
    return np.radians(1000 * EARTH_RADIUS_KM) * np.array([1, np.cos(np.radians(centre[0]))])


def _metres(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """How far east and north of the centre each point is, also across the date line."""
    degrees = (points - centre + 180) % 360 - 180
    return (degrees * _metres_per_degree(centre))[..., ::-1]
