"""One user's tour problem, and its result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from data import InputError, NoResultError
from data.tsplib import LARGEST_NUMBER
from matching.instances import Floats, Integers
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

    def tour(self, names: Sequence[str]) -> "Tour":
        """The tour through these names, checked. It may end on its first node again."""
        names = names[:-1] if len(names) > 1 and names[0] == names[-1] else names
        visits, node = Counter(names), {name: index for index, name in enumerate(self.names)}
        for name in (*names, *node):
            if name not in node:
                raise InputError(f"the tour visits {name!r}, which the problem does not have")
            if visits[name] != 1:
                raise NoResultError(f"the tour visits {name!r} {visits[name]} times")
        return Tour(self, np.array([node[name] for name in names]))

    def _check_connected(self, allowed: np.ndarray) -> None:
        from scipy.sparse.csgraph import connected_components

        parts, part = connected_components(allowed, connection="strong")
        if parts > 1:
            other = self.names[(part != part[0]).argmax()]
            raise NoResultError(f"no way leads from {self.names[0]!r} to {other!r} and back")


@dataclass(frozen=True, eq=False)
class Tour:
    problem: TourProblem
    nodes: Integers

    def __post_init__(self) -> None:
        if np.isinf(self.legs).any():
            stop = int(np.isinf(self.legs).argmax())
            start, end = self.names[stop], self.names[(stop + 1) % len(self.nodes)]
            raise NoResultError(f"the tour needs the forbidden link from {start!r} to {end!r}")

    @property
    def names(self) -> list[str]:
        return [self.problem.names[node] for node in self.nodes]

    @property
    def legs(self) -> Floats:
        """From each stop to the next, and from the last to the first."""
        following = np.roll(self.nodes, -1)
        return np.where(following != self.nodes, self.problem.distance[self.nodes, following], 0)

    @property
    def length(self) -> float:
        length = float(self.legs.sum())
        return int(length) if length.is_integer() else length

    def summary(self) -> dict[str, Any]:
        return {"tour": self.nodes.tolist(), "names": self.names, "length": self.length}
