"""One user's tour problem: its stops, its distances and the rules that a tour must keep."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from data import InputError, NoResultError
from data.formats.tsplib import LARGEST_NUMBER, MAX_MATRIX_NODES
from data.formats.tsplib_metrics import Places
from matching.instances import Floats
from sim.tours.graphs import Graphs


@dataclass(frozen=True, eq=False)
class TourProblem:
    """Stops and the distances between them. A stop, or node, is an index into `names`."""

    names: Sequence[str]

    given: Floats | Places
    """The distances, as a matrix of (from, to) or as places from which they are worked out.
    In a matrix, inf forbids a link, and the diagonal is ignored."""

    point: Floats | None = None  # (node, 2): each stop's x and y on a map
    coordinates: Mapping[str, Floats] = field(default_factory=dict)  # by title, as they were read
    unit: str = ""  # of a distance, if it is known
    fixed: Sequence[tuple[int, int]] = ()  # links that the tour must use
    start: int | None = None
    end: int | None = None
    is_open: bool = False  # whether the tour is a path, which does not return

    def __post_init__(self) -> None:
        stops = len(self.names)
        has_columns = isinstance(self.given, Places) or self.given.shape == (stops, stops)
        if not stops or not has_columns or len(self.given) != stops:
            raise InputError("the distances must have a row and a column for each name")
        links = self.required_links()
        self._check_links_per_stop(links)
        self._check_no_early_cycle(links)

    @property
    def round_trip_stops(self) -> int:
        """A path is solved as a round trip with one more stop, a dummy that joins its two ends."""
        return len(self.names) + 1 if self.is_open else len(self.names)

    @cached_property
    def distance(self) -> Floats:
        """The full matrix. The default search does not need one for `Places`, but the others do."""
        if not isinstance(self.given, Places):
            return self.given
        if len(self.names) > MAX_MATRIX_NODES:
            raise InputError(f"only the default method takes over {MAX_MATRIX_NODES:,} nodes")
        return self.given.matrix()

    @cached_property
    def is_directed(self) -> bool:
        """Whether any link is longer one way than the other."""
        return not isinstance(self.given, Places) and bool((self.given != self.given.T).any())

    def required_links(self) -> list[tuple[int, int]]:
        """The fixed links, and those between a path's named ends and its dummy stop, once each."""
        links = list(self.fixed)
        dummy = len(self.names)
        if self.is_open and self.start is not None:
            links.append((dummy, self.start))
        if self.is_open and self.end is not None:
            links.append((self.end, dummy))
        if links and not self.is_directed:
            links = [(min(link), max(link)) for link in links]
        return list(dict.fromkeys(links))

    def graphs(self) -> Graphs:
        """This problem as a batch of one, which is what the solvers take."""
        distance = self._finite_distances()
        if self.point is None:
            return Graphs(distance[None])
        # Away from the equator, a degree of longitude is shorter than one of latitude.
        x_scale = np.cos(np.radians(self.point[:, 1].mean())) if "lat" in self.coordinates else 1
        return Graphs(distance[None], self.point[None] * (x_scale, 1))

    def _finite_distances(self) -> Floats:
        """A matrix with a zero diagonal, where a forbidden link costs more than any valid tour."""
        distance = np.asarray(self.distance, np.float64)
        if distance.diagonal().any() or distance.max() == np.inf:
            distance = distance.copy()
            np.fill_diagonal(distance, 0)
        allowed = distance != np.inf
        least, most = distance.min(), distance.max(where=allowed, initial=0)
        largest = max(most, -least)
        if not largest <= LARGEST_NUMBER:  # which NaN fails too
            raise InputError(f"distances must be numbers within ±{LARGEST_NUMBER:g}, or inf")
        # Users write a huge number for "forbidden", beside which other distances are lost in
        # rounding. Capped at more than any tour of those others, it ranks all tours as before.
        largest_other = max(distance.max(where=distance < most, initial=0), -least)
        cap = 2 * len(distance) * largest_other
        if most > cap > 0:
            distance = np.minimum(distance, cap)
            largest = cap
        if not allowed.all():
            self._check_connected(allowed)
            distance[~allowed] = 2 * len(distance) * largest or 1
        return distance

    def _check_connected(self, allowed: np.ndarray) -> None:
        from scipy.sparse.csgraph import connected_components

        parts, part = connected_components(allowed, connection="weak" if self.is_open else "strong")
        if parts > 1:
            other = self.names[(part != part[0]).argmax()]
            back = "" if self.is_open else " and back"
            raise NoResultError(f"no way leads from {self.names[0]!r} to {other!r}{back}")

    def _check_links_per_stop(self, links: list[tuple[int, int]]) -> None:
        """A stop has two links. If links are directed, one leaves it and one enters it."""
        leaving = Counter(tail for tail, _ in links)
        entering = Counter(head for _, head in links)
        for node in chain.from_iterable(links):
            if self.is_directed:
                has_too_many = leaving[node] > 1 or entering[node] > 1
            else:
                has_too_many = leaving[node] + entering[node] > 2
            if has_too_many:
                raise InputError(f"no tour can use all the fixed edges of {self.names[node]!r}")

    def _check_no_early_cycle(self, links: list[tuple[int, int]]) -> None:
        """The links may close a cycle only if that is the whole tour."""
        far_end: dict[int, int] = {}  # for both ends of each path that the links so far make
        for count, (a, b) in enumerate(links, 1):
            end_of_a = far_end.pop(a, a)
            end_of_b = far_end.pop(b, b)
            if end_of_a == b and count < self.round_trip_stops:
                name = self.names[min(a, b)]
                raise InputError(f"the fixed edges at {name!r} end the tour before its last stop")
            far_end[end_of_a] = end_of_b
            far_end[end_of_b] = end_of_a
