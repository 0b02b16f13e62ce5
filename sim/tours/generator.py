"""Random tour problems, for training and for comparing methods.

| kind | nodes | distances |
| --- | --- | --- |
| `uniform` | in a unit square | straight lines |
| `biased` | in a unit square | straight lines, but some links are longer one way |
| `grid` | in a rectangle | rectilinear, with a different detour each way |
| `random` | with no places | independent, between 0 and 1 |
| `roads` | junctions of a road network | the shortest drives |
"""

from typing import Literal

import numpy as np

from data import InputError
from data.formats.places import EARTH_RADIUS_KM
from data.formats.roads import Roads
from matching.distances.roads import router
from matching.instances import Floats
from sim.tours.graphs import Graphs

Kind = Literal["uniform", "biased", "grid", "random", "roads"]

BIASED_SHARE = 0.01, 0.22  # the least and most of the node pairs (the fleet thesis, section 6.2.1)
LONGEST_DETOUR = 0.15  # of the square's side


def generate_graphs(
    kind: Kind, count: int, nodes: int, rng: np.random.Generator, roads: Roads | None = None
) -> Graphs:
    if kind == "roads":
        return _road_stops(count, nodes, rng, roads)
    if kind == "random":
        return Graphs(_zero_diagonal(rng.random((count, nodes, nodes))))
    point = rng.random((count, nodes, 2))
    if kind == "grid":
        return _one_way_grid(point, rng)
    distance = np.hypot(*_offsets(point))
    return Graphs(_biased(distance, rng) if kind == "biased" else distance, point)


def _offsets(point: Floats) -> Floats:
    """The differences between all points, as (x or y, instance, from, to)."""
    return np.moveaxis(point[:, :, None] - point[:, None], -1, 0)


def _zero_diagonal(distance: Floats) -> Floats:
    return np.where(np.eye(distance.shape[1], dtype=bool), 0, distance)


def _biased(distance: Floats, rng: np.random.Generator) -> Floats:
    """On a share of the node pairs, one direction is longer by up to the square's side."""
    count, nodes, _ = distance.shape
    low, high = np.triu_indices(nodes, 1)
    biased_pairs = np.rint(rng.uniform(*BIASED_SHARE, (count, 1)) * len(low))
    bias = rng.random((count, len(low)))
    shuffled_pairs = rng.random((count, len(low))).argsort()
    bias[shuffled_pairs >= biased_pairs] = 0
    upwards = rng.random(bias.shape) < 0.5
    distance[:, low, high] += np.where(upwards, bias, 0)
    distance[:, high, low] += np.where(upwards, 0, bias)
    return distance


def _one_way_grid(point: Floats, rng: np.random.Generator) -> Graphs:
    """A stand-in for a city: a rectangle with rectilinear travel, and a detour on every link."""
    count, nodes, _ = point.shape
    point[..., 0] *= rng.uniform(0.2, 1, (count, 1))
    detour = rng.uniform(0, LONGEST_DETOUR, (count, 1, 1)) * rng.random((count, nodes, nodes))
    return Graphs(np.abs(_offsets(point)).sum(0) + _zero_diagonal(detour), point)


def _road_stops(count: int, nodes: int, rng: np.random.Generator, roads: Roads | None) -> Graphs:
    """Distinct junctions, and the kilometres of the shortest drives between them."""
    if roads is None:
        raise InputError("stops on roads need a road network: give `roads`")
    if nodes > len(roads.junction_point):
        raise InputError(f"the road network has fewer than {nodes:,} junctions")
    stops = np.stack([rng.choice(roads.junction_point, nodes, replace=False) for _ in range(count)])
    north, east = np.moveaxis(np.radians(stops), -1, 0)
    point_km = EARTH_RADIUS_KM * np.stack([east * np.cos(north.mean()), north], -1)
    return Graphs(router(roads).km(stops[:, :, None], stops[:, None]), point_km)
