"""One user's tour problem."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data import InputError, NoResultError
from data.tsplib import LARGEST_NUMBER
from matching.instances import Floats
from sim.tours.graphs import Graphs


@dataclass(frozen=True, eq=False)
class TourProblem:
    names: Sequence[str]
    distance: Floats  # (from, to); inf forbids a link, and the diagonal is ignored
    point: Floats | None = None

    def __post_init__(self) -> None:
        if not self.names or self.distance.shape != (len(self.names),) * 2:
            raise InputError("the distances must have a row and a column for each name")

    def graphs(self) -> Graphs:
        """For a solver: a forbidden link costs more than any tour without one."""
        distance = np.asarray(self.distance, np.float64)
        if distance.diagonal().any() or distance.max() == np.inf:
            distance = distance.copy()
            np.fill_diagonal(distance, 0)
        allowed = distance != np.inf
        largest = max(distance.max(where=allowed, initial=0), -distance.min())
        if not largest <= LARGEST_NUMBER:
            raise InputError(f"distances must be numbers within ±{LARGEST_NUMBER:g}, or inf")
        if not allowed.all():
            self._check_connected(allowed)
            distance[~allowed] = 2 * len(distance) * largest + 1
        return Graphs(distance[None], None if self.point is None else self.point[None])

    def _check_connected(self, allowed: np.ndarray) -> None:
        from scipy.sparse.csgraph import connected_components

        parts, part = connected_components(allowed, connection="strong")
        if parts > 1:
            other = self.names[(part != part[0]).argmax()]
            raise NoResultError(f"no way leads from {self.names[0]!r} to {other!r} and back")
