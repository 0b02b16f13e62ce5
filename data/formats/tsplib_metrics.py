"""Distances from coordinates, with the roundings that TSPLIB's published optima depend on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

# How a distance is rounded. ABOVE takes the next whole number, even from a whole number.
EXACT, NEAREST, UP, ABOVE = range(4)

_ROUNDINGS: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda length: length,
    lambda length: np.floor(length + 0.5),
    np.ceil,
    lambda length: np.floor(length + 1),
)
_PI, _EARTH_RADIUS_KM = 3.141592, 6378.388  # as the specification has them
_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Places:
    """Nodes whose distances are computed on demand, so that no matrix need be stored."""

    position: np.ndarray  # (node, axis)
    norm: float = 2  # or 1, or inf
    rounding: int = EXACT
    divisor: float = 1  # of the squared length
    radius: float = 0  # of a sphere, on which the positions are unit vectors

    @classmethod
    def on_a_sphere(cls, radians: np.ndarray, radius: float, rounding: int = EXACT) -> Self:
        north, east = radians.T
        axes = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
        return cls(np.stack(axes, axis=1), rounding=rounding, radius=radius)

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, ends: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """As a matrix is indexed by two arrays."""
        steps = np.array([np.abs(axis[ends[0]] - axis[ends[1]]) for axis in self.position.T])
        if self.norm == 2:
            length = np.sqrt((steps**2).sum(0) / self.divisor)
        else:
            length = steps.sum(0) if self.norm == 1 else steps.max(0)
        if self.radius:
            length = 2 * self.radius * np.arcsin(np.minimum(length / 2, 1))
        return np.where(ends[0] == ends[1], 0, _ROUNDINGS[self.rounding](length))

    def matrix(self) -> np.ndarray:
        """All distances. Computing them in blocks keeps the result the only large array."""
        distance, nodes = np.empty((len(self), len(self))), np.arange(len(self))
        for rows in np.array_split(nodes, 1 + distance.size // _CELLS_AT_ONCE):
            distance[rows] = self[rows[:, None], nodes]
        return distance

    def is_too_coarse(self) -> bool:
        """Whether most places are within one unit of another, so that rounding picks the tour."""
        exact, nodes = replace(self, rounding=EXACT), np.arange(len(self))
        rows = (exact[node, nodes] for node in nodes[:: 1 + len(self) // 256])
        return bool(np.mean([((row > 0) & (row < 1)).any() for row in rows]) > 0.5)


def _geographical(point: np.ndarray) -> Places:
    """TSPLIB's GEO, in which a coordinate's decimals are minutes: 12.30 is 12.5 degrees."""
    degrees = np.trunc(point)
    radians = _PI * (degrees + 5 * (point - degrees) / 3) / 180
    return Places.on_a_sphere(radians, _EARTH_RADIUS_KM, ABOVE)


METRICS: dict[str, Callable[[np.ndarray], Places]] = {
    **dict.fromkeys(("EUC_2D", "EUC_3D"), lambda point: Places(point, 2, NEAREST)),
    **dict.fromkeys(("MAN_2D", "MAN_3D"), lambda point: Places(point, 1, NEAREST)),
    **dict.fromkeys(("MAX_2D", "MAX_3D"), lambda point: Places(point, np.inf, NEAREST)),
    "CEIL_2D": lambda point: Places(point, 2, UP),
    "ATT": lambda point: Places(point, 2, UP, divisor=10),
    "GEO": _geographical,
}
