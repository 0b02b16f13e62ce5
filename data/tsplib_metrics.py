"""TSPLIB's distance functions, with the roundings that its published optima depend on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]

_PI, _EARTH_RADIUS_KM = 3.141592, 6378.388  # as the specification has them


def _straight(name: str) -> Metric:
    return lambda some, every: cdist(some, every, name)


def _pseudo_euclidean(some: np.ndarray, every: np.ndarray) -> np.ndarray:
    return np.sqrt(cdist(some, every, "sqeuclidean") / 10)


def _geographical(some: np.ndarray, every: np.ndarray) -> np.ndarray:
    (north, east), (other_north, other_east) = _radians(some).T[..., None], _radians(every).T
    across = np.cos(east - other_east)
    cosine = (1 + across) * np.cos(north - other_north) - (1 - across) * np.cos(north + other_north)
    return _EARTH_RADIUS_KM * np.arccos(np.clip(cosine / 2, -1, 1))


def _radians(points: np.ndarray) -> np.ndarray:
    """The decimals of a coordinate are minutes."""
    degrees = np.trunc(points)
    return _PI * (degrees + 5 * (points - degrees) / 3) / 180


def _nearest(distance: np.ndarray) -> np.ndarray:
    return np.floor(distance + 0.5)


class WeightType(NamedTuple):
    coordinates: int
    exact: Metric
    rounding: Callable[[np.ndarray], np.ndarray] = _nearest

    def rounded(self, some: np.ndarray, every: np.ndarray) -> np.ndarray:
        return self.rounding(self.exact(some, every))

    def is_too_coarse(self, points: np.ndarray) -> bool:
        """Whether most points are within one unit of another, so that rounding picks the tour."""
        sample = points[:: 1 + len(points) // 256]
        elsewhere = (sample[:, None] != points).any(axis=2)
        nearest = self.exact(sample, points).min(axis=1, where=elsewhere, initial=np.inf)
        return bool((nearest < 1).mean() > 0.5)


METRICS = {
    "EUC_2D": WeightType(2, _straight("euclidean")),
    "EUC_3D": WeightType(3, _straight("euclidean")),
    "MAN_2D": WeightType(2, _straight("cityblock")),
    "MAN_3D": WeightType(3, _straight("cityblock")),
    "MAX_2D": WeightType(2, _straight("chebyshev")),
    "MAX_3D": WeightType(3, _straight("chebyshev")),
    "CEIL_2D": WeightType(2, _straight("euclidean"), np.ceil),
    "ATT": WeightType(2, _pseudo_euclidean, np.ceil),
    "GEO": WeightType(2, _geographical, lambda km: np.floor(km + 1)),
}


def all_distances(points: np.ndarray, metric: Metric) -> np.ndarray:
    """In blocks of rows, so that the matrix is the only large array."""
    distance = np.empty((len(points), len(points)))
    for start in range(0, len(points), 256):
        distance[start : start + 256] = metric(points[start : start + 256], points)
    np.fill_diagonal(distance, 0)
    return distance
