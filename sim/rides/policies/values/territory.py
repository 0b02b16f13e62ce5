"""What a policy remembers of the city that it was trained in."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from matching.distances import great_circle_km
from sim.rides.city import City
from sim.rides.model import LONG_SHARE, Day

SAME_ZONE_SIDES = 1.5  # zones this near each other cover the same ground
SAME_CITY_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Territory:
    """The network's zones. Another file of the same city may have others, which are mapped."""

    is_synthetic: bool
    points: np.ndarray  # latitude and longitude
    drive_s: np.ndarray  # (from, to), over the whole day
    demand: np.ndarray  # the share of requests that start in each
    ride: np.ndarray  # of a typical one: its fare, seconds and kilometres; then a long one's km

    @classmethod
    def of(cls, day: Day, is_synthetic: bool) -> Self:
        city, requests, rules = day.city, day.requests, day.rules
        trip_s = city.drive_s(requests["origin"], requests["destination"], requests["requested_s"])
        busy_s = trip_s.mean() + rules.boarding_s + rules.leaving_s
        km = requests["km"]
        ride = [requests["fare"].mean(), busy_s, km.mean(), np.quantile(km, 1 - LONG_SHARE)]
        drive_s = city.zone_drive_s.mean(axis=0)
        demand = np.bincount(requests["origin_zone"], minlength=city.zones) / len(requests)
        return cls(is_synthetic, _points(city), drive_s, demand, np.maximum(ride, 1e-3))

    @property
    def zones(self) -> int:
        return len(self.points)

    @property
    def fare(self) -> float:
        """The unit of the network's values, so that no currency needs settings of its own."""
        return float(self.ride[0])

    def own_zones(self, city: City) -> np.ndarray:
        """For each of the city's zones, the nearest of these."""
        return self._distances_km(city).argmin(axis=1)

    def city_zones(self, city: City) -> np.ndarray:
        """For each of these zones, the nearest of the city's."""
        return self._distances_km(city).argmin(axis=0)

    def covers(self, city: City) -> bool:
        """Whether most of that city lies here, or most of the demand here lies in that city."""
        side_km = _side_km(city.zone_m)
        near = self._distances_km(city) <= SAME_ZONE_SIDES * side_km
        shares = near.any(axis=1).mean(), self.demand[near.any(axis=0)].sum()
        return bool(max(shares) >= SAME_CITY_SHARE)

    def _distances_km(self, city: City) -> np.ndarray:
        return great_circle_km(_points(city)[:, None], self.points[None])


def _points(city: City) -> np.ndarray:
    return city.points(city.zone_place)


def _side_km(zone_m: np.ndarray) -> float:
    return float(KDTree(zone_m).query(zone_m, 2)[0][:, 1].min()) / 1000 if len(zone_m) > 1 else 1.0
