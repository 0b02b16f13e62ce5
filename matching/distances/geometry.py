"""Great-circle and street-grid distances between points of (latitude, longitude) in degrees."""

from collections.abc import Callable

import numpy as np
import scipy  # which loads a part only once it is used

from data.formats.places import EARTH_RADIUS_KM, in_space_km
from matching.instances import Floats

Distance = Callable[[Floats, Floats], Floats]
"""Kilometres from origins to destinations. The leading axes broadcast."""


def great_circle_km(origin: Floats, destination: Floats) -> Floats:
    """The haversine distance."""
    origin, destination = np.radians(origin), np.radians(destination)
    half_step = np.sin((destination - origin) / 2) ** 2
    longitude_scale = np.cos(origin[..., 0]) * np.cos(destination[..., 0])
    haversine = half_step[..., 0] + longitude_scale * half_step[..., 1]
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine))


def grid_km(origin: Floats, destination: Floats, bearing_deg: float) -> Floats:
    """Along avenues that run `bearing_deg` east of north, and the streets that cross them."""
    step = destination - origin
    step = step - 360 * np.round(step / 360)  # the short way, if it crosses the 180th meridian
    step_km = EARTH_RADIUS_KM * np.radians(step)
    middle = np.radians(origin[..., 0] + destination[..., 0]) / 2
    north_km, east_km = step_km[..., 0], step_km[..., 1] * np.cos(middle)
    sin, cos = np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))
    return np.abs(north_km * cos + east_km * sin) + np.abs(east_km * cos - north_km * sin)


def nearest_km(origins: Floats, destinations: Floats, km: Distance) -> Floats:
    """The distance by `km` from each origin to its nearest destination.

    Destinations are tried in order of the chord, the straight line through the earth. No distance
    is shorter than that, so an origin is done once the chords exceed its best distance so far.
    """
    destinations = np.unique(destinations, axis=0)
    tree = scipy.spatial.KDTree(in_space_km(destinations))
    least_km = np.full(len(origins), np.inf)
    unsure = np.arange(len(origins))
    tried = 0
    while len(unsure) and tried < len(destinations):
        count = min(2 + tried, 64)  # most origins need only the first few
        ranks = np.arange(tried, min(tried + count, len(destinations))) + 1
        chord_km, near = tree.query(in_space_km(origins[unsure]), ranks)
        found_km = km(origins[unsure, None], destinations[near]).min(axis=1)
        least_km[unsure] = np.minimum(least_km[unsure], found_km)
        unsure = unsure[chord_km[:, -1] < least_km[unsure]]
        tried = ranks[-1]
    return least_km


def pairwise_km(origins: Floats, destinations: Floats, km: Distance = great_circle_km) -> Floats:
    """From each origin to each destination of an instance: (instance, origin, destination)."""
    return km(origins[:, :, None], destinations[:, None, :])
