"""Shortest paths on a directed road network."""

from functools import lru_cache

import numpy as np
import scipy  # which loads a part only once it is used

from data.formats.places import in_space_km
from data.formats.roads import Roads
from matching.distances.geometry import great_circle_km
from matching.instances import Floats, Integers

STARTS_PER_CALL = 256  # Python hears Ctrl-C only between calls of Dijkstra's method


class Router:
    """A route goes straight to the nearest junction, along the streets, and straight off again."""

    def __init__(self, roads: Roads) -> None:
        self._points = roads.junction_point
        self._tree = scipy.spatial.KDTree(in_space_km(self._points))
        junctions = len(self._points)
        source, sink = roads.streets.T
        length_km = great_circle_km(self._points[source], self._points[sink])
        self._streets = scipy.sparse.csr_array(
            (length_km, (source, sink)), shape=(junctions, junctions)
        )
        self._path_km = np.empty((junctions, junctions))  # a row is filled when first needed
        self._is_filled = np.zeros(junctions, bool)

    def nearest_junction(self, points: Floats) -> tuple[Integers, Floats]:
        """Each point's junction, and the kilometres to it."""
        _, junction = self._tree.query(in_space_km(points))
        return junction, great_circle_km(points, self._points[junction])

    def km(self, origin: Floats, destination: Floats) -> Floats:
        """The length of the shortest route from each origin to its destination; axes broadcast."""
        start, onto_km = self.nearest_junction(origin)
        end, off_km = self.nearest_junction(destination)
        return onto_km + self.paths_from(start)[start, end] + off_km

    def paths_from(self, starts: Integers) -> Floats:
        """The matrix of kilometres between junctions. Only rely on the rows of `starts`."""
        new = np.unique(starts[~self._is_filled[starts]])
        for first in range(0, len(new), STARTS_PER_CALL):
            part = new[first : first + STARTS_PER_CALL]
            self._path_km[part] = scipy.sparse.csgraph.dijkstra(self._streets, indices=part)
            self._is_filled[part] = True
        return self._path_km


@lru_cache(maxsize=1)
def router(roads: Roads) -> Router:
    """The network's router, with the paths that it has found so far."""
    return Router(roads)
