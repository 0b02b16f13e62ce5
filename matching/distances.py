"""Distances between points given as (latitude, longitude) in degrees."""

import numpy as np

from matching.instances import Floats

EARTH_RADIUS_KM = 6371.0088


def great_circle_km(origin: Floats, destination: Floats) -> Floats:
    """The haversine distance. The leading axes broadcast."""
    origin, destination = np.radians(origin), np.radians(destination)
    half_step = np.sin((destination - origin) / 2) ** 2
    shrink = np.cos(origin[..., 0]) * np.cos(destination[..., 0])
    haversine = half_step[..., 0] + shrink * half_step[..., 1]
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine))


def pairwise_km(origins: Floats, destinations: Floats) -> Floats:
    """From each origin to each destination of an instance: (instance, origin, destination)."""
    return great_circle_km(origins[:, :, None], destinations[:, None, :])
