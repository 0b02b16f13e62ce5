"""The checker's own distances, for one pair of points at a time.

None of this is shared with the code that builds cost matrices, and the formulas differ too.
"""

import cmath
import math
from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np
import scipy  # which loads a part only once it is used

from data.formats.places import EARTH_RADIUS_KM
from data.formats.roads import Roads
from matching.instances import Floats
from matching.rules import Rules

FEW_PLACES = 8  # up to this many, the nearest is found by measuring the way to each

Point = list[float]
DistanceKm = Callable[[Point, Point], float]


def distance_function(rules: Rules, roads: Roads | None) -> DistanceKm:
    if rules.distance == "roads":
        return _road_distance(rules.needed_roads(roads))
    if rules.distance == "grid":
        return partial(_grid_km, math.radians(rules.grid_bearing_deg))
    return _arc_km


def distance_to_nearest(places: list[Point], km: DistanceKm) -> Callable[[Point], float]:
    """A function that gives the kilometres to the nearest place, or 0 if there are no places."""
    if len(places) <= FEW_PLACES:
        return lambda origin: min((km(origin, place) for place in places), default=0)
    directions = np.array([_on_unit_sphere(*place) for place in places]).T.copy()

    def nearest_km(origin: Point) -> float:
        # Measure the way to the place that is nearest as the crow flies. No way is shorter than
        # the great-circle arc, so only the places within that angle can beat it.
        cosines = _on_unit_sphere(*origin) @ directions
        angle = min(km(origin, places[cosines.argmax()]) / EARTH_RADIUS_KM, math.pi)
        candidates = np.flatnonzero(cosines >= math.cos(angle) - 1e-14)
        return min(km(origin, places[candidate]) for candidate in candidates)

    return nearest_km


def _arc_km(origin: Point, destination: Point) -> float:
    """The great-circle distance, worked out from the chord between the two points."""
    chord = math.dist(_on_unit_sphere(*origin), _on_unit_sphere(*destination))
    return 2 * EARTH_RADIUS_KM * math.asin(chord / 2)


def _grid_km(bearing: float, origin: Point, destination: Point) -> float:
    """The distance along a street grid. The step is a complex number, turned to fit the grid."""
    longitude_scale = math.cos(math.radians(origin[0] + destination[0]) / 2)
    east = math.remainder(destination[1] - origin[1], 360)
    step = complex(destination[0] - origin[0], east * longitude_scale)
    on_grid = step * cmath.rect(math.radians(EARTH_RADIUS_KM), -bearing)
    return abs(on_grid.real) + abs(on_grid.imag)


@lru_cache(maxsize=1)
def _road_distance(roads: Roads) -> DistanceKm:
    junctions = roads.junction_point.tolist()
    directions = np.array([_on_unit_sphere(*point) for point in junctions])
    streets = scipy.sparse.dok_array((len(junctions), len(junctions)))
    for source, sink in roads.streets.tolist():
        streets[source, sink] = _arc_km(junctions[source], junctions[sink])
    graph = streets.tocsr()

    @lru_cache(maxsize=100_000)
    def nearest(latitude: float, longitude: float) -> int:
        chords = directions - _on_unit_sphere(latitude, longitude)
        return int(np.einsum("jx,jx->j", chords, chords).argmin())

    @cache
    def paths_km(start: int) -> Floats:
        return scipy.sparse.csgraph.shortest_path(graph, indices=start)

    def km(origin: Point, destination: Point) -> float:
        start, end = nearest(*origin), nearest(*destination)
        off_road_km = _arc_km(origin, junctions[start]) + _arc_km(junctions[end], destination)
        return off_road_km + float(paths_km(start)[end])

    return km


def _on_unit_sphere(latitude: float, longitude: float) -> tuple[float, float, float]:
    north, east = math.radians(latitude), math.radians(longitude)
    return math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)
