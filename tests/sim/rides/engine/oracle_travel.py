"""The plain model's own drives, which use none of the engine's tables."""

from collections.abc import Sequence
from functools import cache
from math import asin, ceil, cos, inf, radians, sin, sqrt

import numpy as np

from data.formats.places import EARTH_RADIUS_KM
from sim.rides.city import City
from sim.rides.city.travel import DETOUR, METRES_PER_UNIT, pack


class OpenMap:
    """Straight lines with a detour."""

    def __init__(self, city: City) -> None:
        self.city = city
        self._metres = cache(lambda place: city.metres(np.asarray(place)))

    def km(self, origin: int, to: int) -> float:
        east, north = self._metres(to) - self._metres(origin)
        return sqrt(east**2 + north**2) * (DETOUR / 1000)

    def drive_s(self, origin: int, to: int, start_s: float) -> float:
        return ceil(
            self.km(origin, to) / (self.city.speed_kmh / 3600) * self.city.pace[_hour(start_s)]
        )

    def waypoint(self, origin: int, to: int, start_s: float, after_s: float) -> int:
        start, whole_s = self._metres(origin), self.drive_s(origin, to, start_s)
        step = (self._metres(to) - start) * min(after_s, whole_s) / whole_s
        return int(pack(start + np.rint(step)))


class RoadMap:
    """Times are of the quickest route in the hour of the start, and distances of the shortest."""

    def __init__(self, city: City) -> None:
        roads = city.roads
        assert roads is not None
        self.streets, self.pace = roads.streets.tolist(), city.pace
        km = np.array([_haversine_km(*roads.junction_point[street]) for street in self.streets])
        hours = [km / city.speed_kmh * 3600] * 24 if roads.street_s is None else roads.street_s.T
        self.street_s = [np.maximum(np.rint(seconds), 1) for seconds in hours]
        self.seconds = [self._shortest(city.junctions, seconds) for seconds in self.street_s]
        self.units = np.rint(self._shortest(city.junctions, km * 1000 / METRES_PER_UNIT))

    def km(self, origin: int, to: int) -> float:
        return float(self.units[origin, to] * (METRES_PER_UNIT / 1000))

    def drive_s(self, origin: int, to: int, start_s: float) -> float:
        return ceil(self.seconds[_hour(start_s)][origin, to] * self.pace[_hour(start_s)])

    def waypoint(self, origin: int, to: int, start_s: float, after_s: float) -> int:
        """Of two routes that are as quick, it turns to the junction with the lower number."""
        place, street_s = origin, self.street_s[_hour(start_s)]
        while place != to and self.drive_s(origin, place, start_s) < after_s:
            _, place = min(
                (seconds + self.seconds[_hour(start_s)][sink, to], sink)
                for (source, sink), seconds in zip(self.streets, street_s, strict=True)
                if source == place
            )
        return place

    def _shortest(self, junctions: int, lengths: np.ndarray) -> np.ndarray:
        """By Floyd and Warshall's method."""
        table = np.where(np.eye(junctions), 0, inf)
        for (source, sink), length in zip(self.streets, lengths, strict=True):
            table[source, sink] = min(table[source, sink], length)
        for via in range(junctions):
            table = np.minimum(table, table[:, [via]] + table[via])
        return table


def _hour(time_s: float) -> int:
    return int(time_s // 3600) % 24


def _haversine_km(one: Sequence[float], other: Sequence[float]) -> float:
    lat, lon, other_lat, other_lon = map(radians, (*one, *other))
    across = cos(lat) * cos(other_lat) * sin((other_lon - lon) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * asin(sqrt(sin((other_lat - lat) / 2) ** 2 + across))
