"""Any tour problem as a symmetric round trip with fixed edges.

A path gains a free stop, at no distance from any other. Where the way back differs, stop `s`
becomes the nodes `2s` to arrive at and `2s + 1` to leave from, with a fixed edge between them
(Jonker and Volgenant, 1983).
"""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from data.formats.tsplib_metrics import EXACT, NEAREST, UP, Places
from matching.instances import Floats, Integers
from sim.tours.problem import TourProblem

NOBODY = -1


class Costs(NamedTuple):
    matrix: Floats  # empty where there are positions
    position: Floats  # this and the next four are those of `Places`
    norm: float
    rounding: int
    divisor: float
    radius: float
    directed: bool
    first_free: int  # nodes from here on belong to the free stop
    fixed: Integers  # (node, 2): the nodes that it must be beside, filled from the left
    least_gain: float  # anything smaller is rounding


def costs_of(problem: TourProblem) -> Costs:
    if isinstance(problem.given, Places):
        places, matrix = problem.given, np.empty((0, 0))
        largest = places.radius or np.ptp(places.position, axis=0).sum()
    else:
        places, matrix = Places(np.empty((0, 3))), problem.graphs().distance[0]
        largest = max(matrix.max(), -matrix.min())
    stops, edges = len(problem.names) + problem.is_open, problem.held_links()
    if problem.is_directed:
        edges = [(2 * a + 1, 2 * b) for a, b in edges] + [(2 * s, 2 * s + 1) for s in range(stops)]
    halves = 1 + problem.is_directed
    fixed = np.full((halves * stops, 2), NOBODY)
    for a, b in edges:
        fixed[a, int(fixed[a, 0] != NOBODY)], fixed[b, int(fixed[b, 0] != NOBODY)] = b, a
    position = np.pad(places.position, ((0, 0), (0, 3 - places.position.shape[1])))
    return Costs(
        np.require(matrix, np.float64, ["C", "W"]),
        np.ascontiguousarray(position, np.float64),
        float(places.norm),
        places.rounding,
        float(places.divisor),
        float(places.radius),
        problem.is_directed,
        halves * len(problem.names),
        fixed,
        1e-13 * float(largest),
    )


def stops_of(costs: Costs, order: Integers) -> Integers:
    """The stops of a round trip through the nodes, the free one included."""
    if not costs.directed:
        return order
    order = np.roll(order, -order.argmin())
    return (order if order[1] == 1 else np.roll(order[::-1], 1))[::2] // 2


@inner_kernel
def between(costs: Costs, a: int, b: int) -> float:
    if costs.directed and a & 1 == b & 1:
        return np.inf
    if max(a, b) >= costs.first_free:
        return 0.0
    if costs.directed:
        return costs.matrix[a >> 1, b >> 1] if a & 1 else costs.matrix[b >> 1, a >> 1]
    if len(costs.matrix):
        return costs.matrix[a, b]
    at = costs.position
    x, y, z = at[a, 0] - at[b, 0], at[a, 1] - at[b, 1], at[a, 2] - at[b, 2]
    if costs.norm == 2:
        square = x * x + y * y + z * z
        length = math.sqrt(square if costs.divisor == 1 else square / costs.divisor)
    else:
        length = abs(x) + abs(y) + abs(z) if costs.norm == 1 else max(abs(x), abs(y), abs(z))
    if costs.radius:
        length = 2 * costs.radius * math.asin(min(length / 2, 1.0))
    if costs.rounding == EXACT:
        return length
    if costs.rounding == UP:
        return np.ceil(length)
    return np.floor(length + (0.5 if costs.rounding == NEAREST else 1.0))


@inner_kernel
def is_fixed(costs: Costs, a: int, b: int) -> bool:
    return costs.fixed[a, 0] == b or costs.fixed[a, 1] == b


@inner_kernel
def root(parent: Integers, member: int) -> int:
    """Of a disjoint set."""
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member
