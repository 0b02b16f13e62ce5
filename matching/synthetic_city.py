"""Made-up taxi trips, for runs with no trip file. Nothing here is fitted to real data."""

from typing import NamedTuple

import numpy as np

from data.formats.places import EARTH_RADIUS_KM
from matching.instances import Floats

CENTRE = np.array([40.75, -73.98])
KM_PER_DEGREE = np.radians(EARTH_RADIUS_KM) * np.array([1.0, np.cos(np.radians(CENTRE[0]))])
SQUARE_SIDE_KM = 10.0
LOCAL_TRIP_SHARE = 0.6
LOCAL_TRIP_SPREAD_KM = 1.3


class District(NamedTuple):
    """A cluster of trip ends, normally distributed about a point near the city's centre."""

    north_km: float
    east_km: float
    spread_km: float
    trip_share: float


DISTRICTS = {
    "centre": District(0.0, 0.0, 1.1, 0.42),
    "harbour": District(-3.5, -1.8, 1.0, 0.22),
    "uptown": District(3.5, 1.8, 1.3, 0.24),
    "suburbs": District(-5.0, 4.0, 3.0, 0.08),
    "airport": District(-11.0, 16.0, 0.4, 0.04),
}


def synthetic_trips(count: int, random: np.random.Generator) -> Floats:
    """Trips as (trip, pickup or drop-off, latitude or longitude); most stay near their pickup."""
    pickup_km = _district_points_km(count, random)
    nearby_km = pickup_km + random.normal(0, LOCAL_TRIP_SPREAD_KM, (count, 2))
    is_local = random.random((count, 1)) < LOCAL_TRIP_SHARE
    dropoff_km = np.where(is_local, nearby_km, _district_points_km(count, random))
    return CENTRE + np.stack([pickup_km, dropoff_km], axis=1) / KM_PER_DEGREE


def square_trips(count: int, random: np.random.Generator) -> Floats:
    """Both ends uniform in a square, as in the thesis's artificial benchmark."""
    return CENTRE + SQUARE_SIDE_KM * random.uniform(-0.5, 0.5, (count, 2, 2)) / KM_PER_DEGREE


CITIES = {"districts": synthetic_trips, "square": square_trips}


def _district_points_km(count: int, random: np.random.Generator) -> Floats:
    north_km, east_km, spread_km, trip_share = np.array(list(DISTRICTS.values())).T
    district = random.choice(len(DISTRICTS), count, p=trip_share)
    middle_km = np.stack([north_km, east_km], axis=1)[district]
    return random.normal(middle_km, spread_km[district, None])
