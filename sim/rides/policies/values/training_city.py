"""What a policy remembers of the city that it was trained in."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from matching.distances import great_circle_km
from sim.rides.city import City
from sim.rides.model import LONG_SHARE, Day

SAME_ZONE_SIDES = 1.5  # two zones within so many sides of a zone cover the same ground
SAME_CITY_SHARE = 0.5


class TypicalRide(NamedTuple):
    """Means over a day's requests, and the length from which a ride counts as long."""

    fare: float
    busy_s: float  # from boarding until the rider has left
    km: float
    long_km: float


@dataclass(frozen=True, eq=False)
class TrainingCity:
    """The network's zones, and the scale of the rides in them.

    Another file of the same city may have other zones. Each is then mapped to the nearest of these.
    """

    is_synthetic: bool
    points: np.ndarray  # each zone's latitude and longitude
    drive_s: np.ndarray  # by (from zone, to zone), as a mean over the day
    demand: np.ndarray  # the share of requests that start in each zone
    ride: np.ndarray  # the fields of a TypicalRide

    @classmethod
    def of(cls, day: Day, is_synthetic: bool) -> Self:
        city, requests, rules = day.city, day.requests, day.rules
        trip_s = city.drive_s(requests["origin"], requests["destination"], requests["requested_s"])
        busy_s = trip_s.mean() + rules.boarding_s + rules.leaving_s
        km = requests["km"]
        long_km = float(np.quantile(km, 1 - LONG_SHARE))
        ride = TypicalRide(requests["fare"].mean(), busy_s, km.mean(), long_km)
        drive_s = city.zone_drive_s.mean(axis=0)
        demand = np.bincount(requests["origin_zone"], minlength=city.zones) / len(requests)
        return cls(is_synthetic, _points(city), drive_s, demand, np.maximum(ride, 1e-3))

    @property
    def zones(self) -> int:
        return len(self.points)

    @property
    def typical_ride(self) -> TypicalRide:
        return TypicalRide(*self.ride.tolist())

    @property
    def fare(self) -> float:
        """The unit of the network's values, so that no currency needs settings of its own."""
        return self.typical_ride.fare

    def network_zones(self, city: City) -> np.ndarray:
        """For each of the city's zones, the nearest of these."""
        return self._distances_km(city).argmin(axis=1)

    def city_zones(self, city: City) -> np.ndarray:
        """For each of these zones, the nearest of the city's."""
        return self._distances_km(city).argmin(axis=0)

    def covers(self, city: City) -> bool:
        """Whether most of that city lies in this one, or most of this one's demand lies in that."""
        is_near = self._distances_km(city) <= SAME_ZONE_SIDES * _zone_side_km(city)
        share_of_city = is_near.any(axis=1).mean()
        share_of_demand = self.demand[is_near.any(axis=0)].sum()
        return bool(max(share_of_city, share_of_demand) >= SAME_CITY_SHARE)

    def _distances_km(self, city: City) -> np.ndarray:
        return great_circle_km(_points(city)[:, None], self.points[None])


def _points(city: City) -> np.ndarray:
    return city.points(city.zone_place)


def _zone_side_km(city: City) -> float:
    return city.zone_side_m / 1000 if city.zones > 1 else 1.0
