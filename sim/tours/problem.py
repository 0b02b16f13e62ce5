"""One user's tour problem."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from data import InputError, NoResultError
from data.formats.tsplib import LARGEST_NUMBER, MAX_MATRIX_NODES
from data.formats.tsplib_metrics import Places
from matching.instances import Floats
from sim.tours.graphs import Graphs


@dataclass(frozen=True, eq=False)
class TourProblem:
    names: Sequence[str]
    given: Floats | Places  # (from, to); inf forbids a link, and the diagonal is ignored
    point: Floats | None = None  # (node, across or up), for a picture
    coordinates: Mapping[str, Floats] = field(default_factory=dict)  # as the user gave them
    unit: str = ""  # of a distance, if it is known
    fixed: Sequence[tuple[int, int]] = ()  # links that the tour must use
    start: int | None = None
    end: int | None = None
    is_open: bool = False  # whether the tour is a path, which does not return

    def __post_init__(self) -> None:
        shape = (len(self.given),) * 2 if isinstance(self.given, Places) else self.given.shape
        if not self.names or shape != (len(self.names),) * 2:
            raise InputError("the distances must have a row and a column for each name")
        if links := self.held_links():
            self._check_held(links)

    @cached_property
    def distance(self) -> Floats:
        """The full matrix, which the default search does without."""
        if not isinstance(self.given, Places):
            return self.given
        if len(self.names) > MAX_MATRIX_NODES:
            raise InputError(f"only the default method takes over {MAX_MATRIX_NODES:,} nodes")
        return self.given.matrix()

    @cached_property
    def is_directed(self) -> bool:
        return not isinstance(self.given, Places) and bool((self.given != self.given.T).any())

    def held_links(self) -> list[tuple[int, int]]:
        """The fixed links, once each, and those of a path's ends with a stop that closes it."""
        links, closing = list(self.fixed), len(self.names)
        if self.is_open:
            links += [(closing, self.start)] if self.start is not None else []
            links += [(self.end, closing)] if self.end is not None else []
        if not links or self.is_directed:
            return list(dict.fromkeys(links))
        return list(dict.fromkeys((min(link), max(link)) for link in links))

    def graphs(self) -> Graphs:
        """For a solver: a forbidden link costs more than any tour without one."""
        distance = np.asarray(self.distance, np.float64)
        if distance.diagonal().any() or distance.max() == np.inf:
            distance = distance.copy()
            np.fill_diagonal(distance, 0)
        allowed = distance != np.inf
        least, most = distance.min(), distance.max(where=allowed, initial=0)
        largest = max(most, -least)
        if not largest <= LARGEST_NUMBER:
            raise InputError(f"distances must be numbers within ±{LARGEST_NUMBER:g}, or inf")
        # A huge number that stands for "forbidden" would drown the others. Cut to what outweighs
        # any tour of those, it ranks all tours as before.
        enough = 2 * len(distance) * max(distance.max(where=distance < most, initial=0), -least)
        if most > enough > 0:
            distance, largest = np.minimum(distance, enough), enough
        if not allowed.all():
            self._check_connected(allowed)
            distance[~allowed] = 2 * len(distance) * largest or 1
        if self.point is None:
            return Graphs(distance[None])
        shrink = np.cos(np.radians(self.point[:, 1].mean())) if "lat" in self.coordinates else 1
        return Graphs(distance[None], self.point[None] * (shrink, 1))

    def _check_connected(self, allowed: np.ndarray) -> None:
        from scipy.sparse.csgraph import connected_components

        parts, part = connected_components(allowed, connection="weak" if self.is_open else "strong")
        if parts > 1:
            other = self.names[(part != part[0]).argmax()]
            back = "" if self.is_open else " and back"
            raise NoResultError(f"no way leads from {self.names[0]!r} to {other!r}{back}")

    def _check_held(self, links: list[tuple[int, int]]) -> None:
        ends = Counter(
            (n, side * self.is_directed) for link in links for side, n in enumerate(link)
        )
        for (node, _), count in ends.items():
            if count > 2 - self.is_directed:
                raise InputError(f"no tour can use all the fixed edges of {self.names[node]!r}")
        far_end: dict[int, int] = {}  # of each path that the links so far make
        for count, (a, b) in enumerate(links, 1):
            one, other = far_end.pop(a, a), far_end.pop(b, b)
            if one == b and count < len(self.names) + self.is_open:
                name = self.names[min(a, b)]
                raise InputError(f"the fixed edges at {name!r} end the tour before its last stop")
            far_end[one], far_end[other] = other, one
