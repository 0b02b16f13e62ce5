"""Keeps the trips, the stations and the road network to the area that they share."""

import math

import numpy as np
import scipy  # which loads a part only once it is used

from data import InputError
from data.formats.places import Located, in_space_km
from data.formats.roads import Roads
from data.formats.stations import Stations
from data.formats.trips import DROPOFF, PICKUP, Trips
from matching.distances.roads import router
from matching.instances import Flags, Floats

OFF_ROAD_KM = 0.5  # a point farther than this from every junction is off the road network
# A station is kept if at least this share of the trips' ends lie within this distance of it.
STATION_REACH_KM = 1.0
LEAST_DEMAND_SHARE = 0.001
SAMPLED_TRIPS = 20_000
POINTS_AT_ONCE = 250_000


def trips_on_roads(trips: Trips, roads: Roads) -> Trips:
    """The trips that have both ends on the road network."""
    on_roads = is_on_roads(trips.points[:, PICKUP], roads)
    on_roads &= is_on_roads(trips.points[:, DROPOFF], roads)
    if not on_roads.any():
        raise InputError(f"no trip has both ends within {OFF_ROAD_KM} km of the road network")
    return trips.without(~on_roads, "off the road network")


def stations_near(stations: Stations, trips: Trips, roads: Roads | None) -> Stations:
    """The stations that lie where the trips are, and on the road network if there is one.

    A file for a whole state lists chargers that are hours away, to which no taxi would be sent.
    """
    ends = trips.points[:: math.ceil(len(trips) / SAMPLED_TRIPS)].reshape(-1, 2)
    nearby_ends = scipy.spatial.KDTree(in_space_km(ends)).query_ball_point(
        in_space_km(stations.point), STATION_REACH_KM, return_length=True
    )
    near = stations[nearby_ends >= LEAST_DEMAND_SHARE * len(ends)]
    return near if roads is None else near[is_on_roads(near.point, roads)]


def check_on_roads(located: Located, roads: Roads) -> None:
    """Refuse a table that has points off the road network.

    A route from such a point would go straight to a far junction, and its length would mean
    nothing.
    """
    off_km = router(roads).nearest_junction(located.points)[1]
    is_off = off_km > OFF_ROAD_KM
    if is_off.any():
        raise located.error(
            is_off.argmax(),
            f"is {off_km[is_off][0]:,.1f} km from the road network, over the limit of "
            f"{OFF_ROAD_KM:g} km ({is_off.sum():,} of {len(is_off):,} rows are); leave such rows "
            "out, or use a wider network or none",
        )


def is_on_roads(points: Floats, roads: Roads) -> Flags:
    parts = np.array_split(points, 1 + len(points) // POINTS_AT_ONCE)
    return np.concatenate([router(roads).nearest_junction(p)[1] <= OFF_ROAD_KM for p in parts])
