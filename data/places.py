"""Points on the map, as (latitude, longitude) in degrees, and where New York is."""

import numpy as np

from data.table import Table

# The city with its airports and suburbs. Trip ends beyond are nearly all faults of the receiver.
SOUTH, NORTH, WEST, EAST = 40.3, 41.3, -74.6, -73.2


def in_new_york(points: np.ndarray) -> np.ndarray:
    latitude, longitude = points[..., 0], points[..., 1]
    return (latitude >= SOUTH) & (latitude <= NORTH) & (longitude >= WEST) & (longitude <= EAST)


def table_points(table: Table, latitude: str, longitude: str) -> np.ndarray:
    """The points in two columns of a table."""
    points = np.stack([table.numbers(latitude, -90, 90), table.numbers(longitude, -180, 180)], 1)
    if (swapped := in_new_york(points[:, ::-1])).any():  # as given, they lie in Antarctica
        raise table.error(swapped.argmax(), f"{latitude} and {longitude} are swapped")
    return points
