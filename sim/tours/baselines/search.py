"""Nearest neighbour, local search, and iterated local search."""

import numpy as np

from data.compiled import kernel
from matching.instances import Floats, Integers
from sim.tours.baselines.moves import Ring, after, count_turns, descend, new_ring, swap_stretches
from sim.tours.graphs import Graphs

KICKS_PER_SQUARED_NODE, MOST_KICKS = 5, 200_000
MOST_STARTS = 100
LONGEST_STRETCH = 30
WARMTH = 0.3  # at first, a loss of this many typical links is accepted one time in e


def nearest_neighbour(graphs: Graphs, all_starts: bool = False) -> Integers:
    """From node 0; or the shortest from as many starts as the network has."""
    return _nearest_neighbour(graphs.distance, min(graphs.nodes, MOST_STARTS) if all_starts else 1)


def local_search(graphs: Graphs, tours: Integers | None = None) -> Integers:
    """2-opt and Or-opt, from `tours` or else from nearest neighbour's."""
    return _search(graphs.distance, nearest_neighbour(graphs) if tours is None else tours, 0, 0)


def iterated_search(graphs: Graphs, kicks: int | None = None, seed: int = 0) -> Integers:
    """Local search, again after each of many random swaps of two stretches."""
    if kicks is None:
        kicks = min(KICKS_PER_SQUARED_NODE * graphs.nodes**2, MOST_KICKS)
    return _search(graphs.distance, nearest_neighbour(graphs), kicks, seed % 2**32)


@kernel
def _nearest_neighbour(distances: Floats, starts: int) -> Integers:
    tours = np.empty(distances.shape[:2], np.int64)
    for index, distance in enumerate(distances):
        shortest = np.inf
        for start in range(starts):
            tour, length = np.roll(np.arange(len(distance)), -start), 0.0
            for step in range(1, len(tour)):
                row, best = distance[tour[step - 1]], step
                for other in range(step + 1, len(tour)):
                    if row[tour[other]] < row[tour[best]]:
                        best = other
                tour[step], tour[best] = tour[best], tour[step]
                length += row[tour[step]]
            if length + distance[tour[-1], start] < shortest:
                shortest, tours[index] = length + distance[tour[-1], start], tour
    return tours


@kernel
def _search(distances: Floats, starts: Integers, kicks: int, seed: int) -> Integers:
    tours = starts.copy()
    for index in range(len(tours) if tours.shape[1] > 2 else 0):
        ring = new_ring(distances[index], starts[index])
        descend(ring)
        if kicks:
            np.random.seed(seed)
        tours[index] = _kick_about(ring, kicks) if kicks else ring.order
    return tours


@kernel
def _kick_about(ring: Ring, kicks: int) -> Integers:
    """The best tour met while annealing over local optima."""
    best, order, place = ring.order.copy(), ring.order.copy(), ring.place.copy()
    nodes, excess = len(best), 0.0  # of the kept tour over the best
    stretch = min(LONGEST_STRETCH, (nodes - 1) // 2)
    links = np.array([ring.distance[node, after(ring, node, 1)] for node in best])
    warmth = WARMTH * abs(np.median(links))
    for kick in range(kicks):
        a = np.random.randint(nodes)
        loss = 0.0
        for _ in range(2):  # a single swap is too often simply undone
            b = after(ring, a, np.random.randint(stretch) + 1)
            c = after(ring, b, np.random.randint(stretch) + 1)
            loss -= swap_stretches(ring, a, b, c)
            a = ring.nearest[a, np.random.randint(ring.nearest.shape[1])]
        loss -= descend(ring)
        if loss <= warmth * (1 - kick / kicks) * np.random.exponential():
            _copy(ring.order, order)
            _copy(ring.place, place)
            excess += loss
            if excess < -ring.least_gain:
                _copy(order, best)
                excess = 0.0
        else:
            _copy(order, ring.order)
            _copy(place, ring.place)
            count_turns(ring)
    return best


@kernel(allocates=False)
def _copy(source: Integers, target: Integers) -> None:
    """Several times as fast as numba's assignment to a slice."""
    for index in range(len(source)):
        target[index] = source[index]
