"""A batch of round-trip problems of one size, as plain distance matrices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from matching.instances import Floats, Integers


@dataclass(frozen=True, eq=False)
class Graphs:
    distance: Floats  # (instance, from, to); finite, with zeros on the diagonal
    point: Floats | None = None  # (instance, node, x or y), where the nodes have places

    def __len__(self) -> int:
        return len(self.distance)

    def __getitem__(self, part: slice) -> Self:
        return type(self)(self.distance[part], None if self.point is None else self.point[part])

    @property
    def nodes(self) -> int:
        return self.distance.shape[1]

    def lengths(self, tours: Integers) -> Floats:
        """The length of each instance's tour. An array that does not hold tours is refused."""
        if tours.shape != self.distance.shape[:2] or (np.sort(tours) != range(self.nodes)).any():
            raise ValueError("a tour must visit each node once")
        return self.legs(tours).sum(1)

    def legs(self, tours: Integers) -> Floats:
        """For each instance, the distance from each node of its tour to the next."""
        return self.distance[np.arange(len(self))[:, None], tours, np.roll(tours, -1, 1)]

    def asymmetry_pct(self) -> Floats:
        """The share of node pairs whose two directions differ."""
        differing = (self.distance != self.distance.transpose(0, 2, 1)).sum((1, 2))
        return 100 * differing / max(1, self.nodes * (self.nodes - 1))


TourSolver = Callable[[Graphs], Integers]
"""Gives each instance's nodes in the order of their visits."""


def gaps_pct(lengths: Floats, shortest: Floats) -> Floats:
    """How much longer each tour is than the shortest, as a percentage of that."""
    return 100 * (lengths - shortest) / np.where(shortest, np.abs(shortest), 1)
