"""A made-up city with a daily rhythm, for runs with no trip file. Nothing is fitted to real data.

People ride to work in the morning and home in the evening. Vehicles therefore pile up where few
people ask for one, which gives repositioning something to do.
"""

import numpy as np

from data import random_stream
from data.formats.trips import Trips
from matching.synthetic_city import CENTRE, KM_PER_DEGREE
from sim.rides.model import DAY_S

REQUESTS = 20_000  # of a day, by default
SAMPLED_TRIPS = 100_000
MIDNIGHT_S = int(np.datetime64("2030-01-01", "s").astype(np.int64))

# The districts of each kind. Each is a normal distribution: its middle, in kilometres north and
# east of the city's centre, and its standard deviation.
DISTRICTS = {
    "home": [(3.2, 1.2, 0.8), (-1.0, 3.0, 0.8), (1.2, -2.6, 0.7)],
    "work": [(0.0, 0.0, 0.6), (-2.6, -1.0, 0.5)],
    "leisure": [(-1.2, 0.6, 0.5), (1.4, 0.2, 0.6)],
    "anywhere": [(0.3, 0.3, 1.6)],
}
# Each flow has the kinds of district that it joins, its share of all trips, its busiest hour, and
# the standard deviation of its times in hours.
FLOWS = [
    ("home", "work", 0.17, 8.3, 1.3),
    ("work", "home", 0.16, 18.0, 1.7),
    ("work", "leisure", 0.07, 19.0, 1.6),
    ("home", "leisure", 0.07, 20.0, 2.0),
    ("leisure", "home", 0.13, 23.3, 2.0),
    ("work", "work", 0.10, 13.0, 2.6),
    ("anywhere", "anywhere", 0.30, 14.5, 5.5),
]


def synthetic_trips(junctions: np.ndarray | None = None) -> Trips:
    """The sample of trips from which the synthetic city's days are drawn. It never changes.

    Given the points of a road network's `junctions`, the city is moved, turned and stretched so
    that it covers them.
    """
    random = random_stream(0, "synthetic city")
    ends_km = []
    hours = []
    for origin, destination, share, hour, spread_h in FLOWS:
        count = round(share * SAMPLED_TRIPS)
        origins_km = _draw_positions_km(origin, count, random)
        destinations_km = _draw_positions_km(destination, count, random)
        ends_km.append(np.stack([origins_km, destinations_km], axis=1))
        hours.append(random.normal(hour, spread_h, count))
    km = np.concatenate(ends_km)
    points = CENTRE + km / KM_PER_DEGREE
    if junctions is not None:
        variances, axes = np.linalg.eigh(np.cov(junctions.T))
        points = junctions.mean(axis=0) + (km / km.std() * np.sqrt(np.abs(variances))) @ axes.T
    time_s = (3600 * np.concatenate(hours)).astype(np.int64) % DAY_S
    return Trips(points, MIDNIGHT_S + time_s, row=np.arange(len(points)))


def _draw_positions_km(kind: str, count: int, random: np.random.Generator) -> np.ndarray:
    district = random.choice(np.array(DISTRICTS[kind]), count)
    return random.normal(district[:, :2], district[:, 2:])
