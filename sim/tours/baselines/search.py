"""Nearest neighbour, local search, and iterated local search."""

import numpy as np

from data.compiled import kernel
from matching.instances import Floats, Integers
from sim.tours.baselines.moves import (
    DirectedTour,
    descend,
    directed_tour,
    node_after,
    swap_segments,
    update_reversal_costs,
)
from sim.tours.graphs import Graphs

MOST_STARTS = 100  # of nearest neighbour and of the network, so that they are compared fairly

KICKS_PER_SQUARED_NODE = 5
MOST_KICKS = 200_000
LONGEST_KICKED_SEGMENT = 30  # nodes
START_TEMPERATURE = 0.3  # in median links: at first, such a loss is accepted with probability 1/e


def nearest_neighbour(graphs: Graphs, all_starts: bool = False) -> Integers:
    """Always go to the nearest unvisited node, from node 0 or from the best of many starts."""
    starts = min(graphs.nodes, MOST_STARTS) if all_starts else 1
    return _nearest_neighbour(graphs.distance, starts)


def local_search(graphs: Graphs, tours: Integers | None = None) -> Integers:
    """Shorten `tours` by 2-opt and Or-opt moves. By default they are nearest neighbour's."""
    if tours is None:
        tours = nearest_neighbour(graphs)
    return _search(graphs.distance, tours, 0, 0)


def iterated_search(graphs: Graphs, kicks: int | None = None, seed: int = 0) -> Integers:
    """Local search, repeated after each of many kicks, which swap segments at random."""
    if kicks is None:
        kicks = min(KICKS_PER_SQUARED_NODE * graphs.nodes**2, MOST_KICKS)
    return _search(graphs.distance, nearest_neighbour(graphs), kicks, seed % 2**32)


@kernel
def _nearest_neighbour(distances: Floats, starts: int) -> Integers:
    tours = np.empty(distances.shape[:2], np.int64)
    for index, distance in enumerate(distances):
        shortest = np.inf
        for start in range(starts):
            tour = np.roll(np.arange(len(distance)), -start)  # from `step` on, it is unvisited
            length = 0.0
            for step in range(1, len(tour)):
                row = distance[tour[step - 1]]
                best = step
                for other in range(step + 1, len(tour)):
                    if row[tour[other]] < row[tour[best]]:
                        best = other
                tour[step], tour[best] = tour[best], tour[step]
                length += row[tour[step]]
            length += distance[tour[-1], start]
            if length < shortest:
                shortest = length
                tours[index] = tour
    return tours


@kernel
def _search(distances: Floats, first_tours: Integers, kicks: int, seed: int) -> Integers:
    tours = first_tours.copy()
    if tours.shape[1] < 3:  # there is only one tour
        return tours
    for index in range(len(tours)):
        tour = directed_tour(distances[index], first_tours[index])
        descend(tour)
        if kicks:
            np.random.seed(seed)
            tours[index] = _anneal(tour, kicks)
        else:
            tours[index] = tour.order
    return tours


@kernel
def _anneal(tour: DirectedTour, kicks: int) -> Integers:
    """Simulated annealing over local optima. Returns the order of the shortest that it meets.

    Each round kicks the tour and descends. A longer result may be accepted, with a probability that
    falls to zero over the rounds. Otherwise the last accepted tour is restored.
    """
    best = tour.order.copy()
    accepted_order, accepted_place = tour.order.copy(), tour.place.copy()
    excess = 0.0  # the length of the accepted tour over that of the best
    nodes = len(best)
    longest = min(LONGEST_KICKED_SEGMENT, (nodes - 1) // 2)
    legs = np.array([tour.distance[node, node_after(tour, node, 1)] for node in best])
    temperature = START_TEMPERATURE * abs(np.median(legs))
    for kick in range(kicks):
        a = np.random.randint(nodes)
        loss = 0.0
        for _ in range(2):  # two swaps near each other, as the descent often just undoes one
            b = node_after(tour, a, np.random.randint(longest) + 1)
            c = node_after(tour, b, np.random.randint(longest) + 1)
            loss -= swap_segments(tour, a, b, c)
            a = tour.nearest[a, np.random.randint(tour.nearest.shape[1])]
        loss -= descend(tour)
        if loss <= temperature * (1 - kick / kicks) * np.random.exponential():
            _copy(tour.order, accepted_order)
            _copy(tour.place, accepted_place)
            excess += loss
            if excess < -tour.least_gain:
                _copy(accepted_order, best)
                excess = 0.0
        else:
            _copy(accepted_order, tour.order)
            _copy(accepted_place, tour.place)
            update_reversal_costs(tour)
    return best


@kernel(allocates=False)
def _copy(source: Integers, target: Integers) -> None:
    """This loop is several times as fast as numba's assignment to a slice."""
    for index in range(len(source)):
        target[index] = source[index]
