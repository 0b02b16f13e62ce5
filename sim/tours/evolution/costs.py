"""Restate any tour problem as a symmetric round trip with fixed edges, which the search needs.

The user's problem has *stops*, and the restated one has *nodes*. They differ in two cases:

- An open path gains a dummy stop, at no distance from any other. Cutting the round trip there
  gives the path. A named start or end is a fixed edge to the dummy stop.
- Where the way back differs from the way there, stop `s` becomes two nodes with a fixed edge
  between them: `2s` to arrive at, and `2s + 1` to leave from (Jonker and Volgenant, 1983).
"""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from data.formats.tsplib_metrics import EXACT, NEAREST, UP, Places
from matching.instances import Floats, Integers
from sim.tours.evolution.links import NO_NODE
from sim.tours.problem import TourProblem

ROUNDING_ERROR = 1e-13  # as a share of the largest distance


class Costs(NamedTuple):
    """The restated problem, in a form that kernels can take. `edge_cost` reads it."""

    matrix: Floats  # between stops; empty if the distances come from `position`
    position: Floats  # this field and the next four are those of `Places`
    norm: float
    rounding: int
    divisor: float
    radius: float
    directed: bool  # whether each stop is two nodes
    first_dummy: int  # the nodes from this one on belong to the dummy stop
    fixed: Integers  # the edges that every tour must have, as links
    least_gain: float  # a smaller gain is a rounding error


def costs_of(problem: TourProblem) -> Costs:
    if isinstance(problem.given, Places):
        places = problem.given
        matrix = np.empty((0, 0))
        largest = places.radius or np.ptp(places.position, axis=0).sum()
    else:
        places = Places(np.empty((0, 3)))
        matrix = problem.graphs().distance[0]
        largest = max(matrix.max(), -matrix.min())
    nodes_per_stop = 2 if problem.is_directed else 1
    position_3d = np.pad(places.position, ((0, 0), (0, 3 - places.position.shape[1])))
    return Costs(
        matrix=np.require(matrix, np.float64, ["C", "W"]),
        position=np.ascontiguousarray(position_3d, np.float64),
        norm=float(places.norm),
        rounding=places.rounding,
        divisor=float(places.divisor),
        radius=float(places.radius),
        directed=problem.is_directed,
        first_dummy=nodes_per_stop * len(problem.names),
        fixed=_fixed_links(problem),
        least_gain=ROUNDING_ERROR * float(largest),
    )


def _fixed_links(problem: TourProblem) -> Integers:
    nodes = stops = problem.round_trip_stops
    edges = problem.required_links()
    if problem.is_directed:
        nodes = 2 * stops
        between_stops = [(2 * a + 1, 2 * b) for a, b in edges]
        within_stops = [(2 * stop, 2 * stop + 1) for stop in range(stops)]
        edges = between_stops + within_stops
    links = np.full((nodes, 2), NO_NODE)
    for a, b in edges:
        for node, neighbour in ((a, b), (b, a)):
            side = 0 if links[node, 0] == NO_NODE else 1
            links[node, side] = neighbour
    return links


def stops_of(costs: Costs, order: Integers) -> Integers:
    """Turn a round trip through the nodes into one through the stops, with any dummy stop."""
    if not costs.directed:
        return order
    order = np.roll(order, -order.argmin())
    if order[1] != 1:  # it leaves each stop before it arrives, so it is to be read backwards
        order = np.roll(order[::-1], 1)
    return order[::2] // 2


@inner_kernel
def edge_cost(costs: Costs, a: int, b: int) -> float:
    """The length of the edge between two nodes, which is infinite if there is none."""
    if costs.directed and a & 1 == b & 1:  # two nodes to arrive at, or two to leave from
        return np.inf
    if max(a, b) >= costs.first_dummy:
        return 0.0
    if costs.directed:  # the trip is from the odd node's stop to the even node's
        return costs.matrix[a >> 1, b >> 1] if a & 1 else costs.matrix[b >> 1, a >> 1]
    if len(costs.matrix):
        return costs.matrix[a, b]
    # The rest is the compiled form of `Places.__getitem__`.
    at = costs.position
    x, y, z = at[a, 0] - at[b, 0], at[a, 1] - at[b, 1], at[a, 2] - at[b, 2]
    if costs.norm == 2:
        square = x * x + y * y + z * z
        length = math.sqrt(square if costs.divisor == 1 else square / costs.divisor)
    elif costs.norm == 1:
        length = abs(x) + abs(y) + abs(z)
    else:
        length = max(abs(x), abs(y), abs(z))
    if costs.radius:  # from a chord of the unit sphere to the great-circle distance
        length = 2 * costs.radius * math.asin(min(length / 2, 1.0))
    if costs.rounding == EXACT:
        return length
    if costs.rounding == UP:
        return np.ceil(length)
    return np.floor(length + (0.5 if costs.rounding == NEAREST else 1.0))


@inner_kernel
def is_fixed(costs: Costs, a: int, b: int) -> bool:
    return costs.fixed[a, 0] == b or costs.fixed[a, 1] == b
