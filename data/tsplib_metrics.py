"""TSPLIB's distance functions, with the roundings that its published optima depend on."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]

_PI, _EARTH_RADIUS_KM = 3.141592, 6378.388  # as the specification has them


def _rounded(name: str) -> Metric:
    return lambda some, every: np.floor(cdist(some, every, name) + 0.5)


def _pseudo_euclidean(some: np.ndarray, every: np.ndarray) -> np.ndarray:
    return np.ceil(np.sqrt(cdist(some, every, "sqeuclidean") / 10))


def _geographical(some: np.ndarray, every: np.ndarray) -> np.ndarray:
    (north, east), (other_north, other_east) = _radians(some).T[..., None], _radians(every).T
    across = np.cos(east - other_east)
    cosine = (1 + across) * np.cos(north - other_north) - (1 - across) * np.cos(north + other_north)
    return np.floor(_EARTH_RADIUS_KM * np.arccos(np.clip(cosine / 2, -1, 1)) + 1)


def _radians(points: np.ndarray) -> np.ndarray:
    """The decimals of a coordinate are minutes."""
    degrees = np.trunc(points)
    return _PI * (degrees + 5 * (points - degrees) / 3) / 180


# EDGE_WEIGHT_TYPE: (coordinates of a node, metric)
METRICS: dict[str, tuple[int, Metric]] = {
    "EUC_2D": (2, _rounded("euclidean")),
    "EUC_3D": (3, _rounded("euclidean")),
    "MAN_2D": (2, _rounded("cityblock")),
    "MAN_3D": (3, _rounded("cityblock")),
    "MAX_2D": (2, _rounded("chebyshev")),
    "MAX_3D": (3, _rounded("chebyshev")),
    "CEIL_2D": (2, lambda some, every: np.ceil(cdist(some, every))),
    "ATT": (2, _pseudo_euclidean),
    "GEO": (2, _geographical),
}


def all_distances(points: np.ndarray, metric: Metric) -> np.ndarray:
    """In blocks of rows, so that the matrix is the only large array."""
    distance = np.empty((len(points), len(points)))
    for start in range(0, len(points), 256):
        distance[start : start + 256] = metric(points[start : start + 256], points)
    np.fill_diagonal(distance, 0)
    return distance
