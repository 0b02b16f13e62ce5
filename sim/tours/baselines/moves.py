"""2-opt and Or-opt moves on a tour whose distances may be asymmetric.

2-opt reverses a segment of the tour. Or-opt here swaps two segments that follow each other, which
reverses nothing. Two standard devices keep the search fast. A move adds links only towards a node's
nearest neighbours. And only the nodes whose links have changed are *active*, and are looked at
again, which the literature calls "don't-look bits".
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Floats, Integers

NEIGHBOURS = 10
ROUNDING_ERROR = 1e-13  # as a share of the largest distance


class DirectedTour(NamedTuple):
    """A tour that is being improved in place, with the state of the search on it."""

    distance: Floats
    nearest: Integers  # (node, rank): where it is cheapest to go next
    symmetric: bool
    least_gain: float  # a smaller gain is a rounding error
    order: Integers
    place: Integers  # of each node in `order`
    reversal_costs: Floats  # [k]: the length that driving the first k links backwards would add
    active: Integers  # a stack of the active nodes; its last entry is the stack's size
    is_active: np.ndarray


@kernel
def directed_tour(distance: Floats, order: Integers) -> DirectedTour:
    """At first all nodes are active."""
    nodes = len(order)
    tour = DirectedTour(
        distance,
        nearest_nodes(distance, min(NEIGHBOURS, nodes - 1)),
        bool((distance == distance.T).all()),
        ROUNDING_ERROR * max(distance.max(), -distance.min()),
        order.copy(),
        np.argsort(order),
        np.zeros(nodes + 1),
        np.zeros(nodes + 1, np.int64),
        np.zeros(nodes, np.bool_),
    )
    update_reversal_costs(tour)
    for node in order:
        _activate(tour, node)
    return tour


@kernel
def nearest_nodes(distance: Floats, count: int) -> Integers:
    """For each row, the columns of its `count` smallest cells off the diagonal, smallest first."""
    nearest = np.empty((len(distance), count), np.int64)
    for node, row in enumerate(distance):
        found = nearest[node]
        size = 0
        for other in range(len(row)):
            if other == node or (size == count and row[other] >= row[found[count - 1]]):
                continue
            rank = min(size, count - 1)
            size = min(size + 1, count)
            while rank and row[found[rank - 1]] > row[other]:  # insertion sort
                found[rank] = found[rank - 1]
                rank -= 1
            found[rank] = other
    return nearest


@kernel(allocates=False)
def descend(tour: DirectedTour) -> float:
    """Make improving moves until no node is active. Returns the length saved."""
    saved = 0.0
    while tour.active[-1]:
        tour.active[-1] -= 1
        node = tour.active[tour.active[-1]]
        tour.is_active[node] = False
        gain = _two_opt(tour, node, 1)
        if not gain:
            gain = _two_opt(tour, node, -1)
        if not gain:
            gain = _or_opt(tour, node)
        saved += gain
    return saved


@inner_kernel
def _two_opt(tour: DirectedTour, a: int, direction: int) -> float:
    """Make the first gaining 2-opt move that joins `a` to a neighbour. Returns its gain, or 0.

    The move drops the link that leaves `a` if `direction` is 1, and the one that enters it if -1.
    """
    distance = tour.distance
    beside_a = node_after(tour, a, direction)
    dropped = distance[a, beside_a] if direction > 0 else distance[beside_a, a]
    for b in tour.nearest[a]:
        if distance[a, b] >= dropped:
            break
        # The segment from `first` to `last` is reversed. It lies between `before` and `beyond`.
        before, last = (a, b) if direction > 0 else (beside_a, node_after(tour, b, -1))
        first, beyond = node_after(tour, before, 1), node_after(tour, last, 1)
        removed = distance[before, first] + distance[last, beyond]
        gain = removed - distance[before, last] - distance[first, beyond]
        gain -= _reversal_cost(tour, first, last)
        if gain > tour.least_gain and beyond != before:
            for node in (before, first, last, beyond):
                _activate(tour, node)
            _reverse_segment(tour, first, last)
            return gain
    return 0.0


@inner_kernel
def _or_opt(tour: DirectedTour, a: int) -> float:
    """Move the segment that follows `a`, of any length, to a later place. Returns the gain."""
    distance = tour.distance
    next_a = node_after(tour, a, 1)
    for next_b in tour.nearest[a]:
        first_gain = distance[a, next_a] - distance[a, next_b]
        if first_gain <= 0:
            break
        b = node_after(tour, next_b, -1)
        for next_c in tour.nearest[b]:
            second_gain = first_gain + distance[b, next_b] - distance[b, next_c]
            if second_gain <= 0:
                break
            c = node_after(tour, next_c, -1)
            gain = second_gain + distance[c, next_c] - distance[c, next_a]
            if gain > tour.least_gain and _steps(tour, a, c) > _steps(tour, a, b):
                return swap_segments(tour, a, b, c)
    return 0.0


@kernel(allocates=False)
def swap_segments(tour: DirectedTour, a: int, b: int, c: int) -> float:
    """Swap the segment after `a` up to `b` with the one after `b` up to `c`. Returns the gain."""
    distance = tour.distance
    next_a, next_b, next_c = node_after(tour, a, 1), node_after(tour, b, 1), node_after(tour, c, 1)
    for node in (a, b, c, next_a, next_b, next_c):
        _activate(tour, node)
    removed = distance[a, next_a] + distance[b, next_b] + distance[c, next_c]
    gain = removed - distance[a, next_b] - distance[b, next_c] - distance[c, next_a]
    # Swapping any two of the tour's three segments gives the same tour, so the longest stays put.
    while _steps(tour, c, a) < max(_steps(tour, a, b), _steps(tour, b, c)):
        a, b, c = b, c, a
    start = tour.place[a] + 1
    first_size, second_size = _steps(tour, a, b), _steps(tour, b, c)
    _reverse(tour, start, first_size + second_size)
    _reverse(tour, start, second_size)
    _reverse(tour, start + second_size, first_size)
    update_reversal_costs(tour)
    return gain


@inner_kernel
def node_after(tour: DirectedTour, node: int, steps: int) -> int:
    """The node so many steps further along the tour. With -1, it is the one before."""
    place = tour.place[node] + steps
    return tour.order[place if place < len(tour.order) else place - len(tour.order)]


@inner_kernel
def _steps(tour: DirectedTour, start: int, end: int) -> int:
    """The number of links on the tour's way from one node to another."""
    steps = tour.place[end] - tour.place[start]
    return steps if steps >= 0 else steps + len(tour.order)


@inner_kernel
def _reversal_cost(tour: DirectedTour, first: int, last: int) -> float:
    """The length that driving a segment backwards would add. It is 0 if distances are symmetric."""
    start, end = tour.place[first], tour.place[last]
    whole_lap = tour.reversal_costs[-1] if end < start else 0.0
    return tour.reversal_costs[end] - tour.reversal_costs[start] + whole_lap


@kernel(allocates=False)
def _reverse_segment(tour: DirectedTour, first: int, last: int) -> None:
    size = _steps(tour, first, last) + 1
    nodes = len(tour.order)
    if tour.symmetric and 2 * size > nodes:  # reversing the other nodes gives the same tour sooner
        _reverse(tour, tour.place[last] + 1, nodes - size)
    else:
        _reverse(tour, tour.place[first], size)
    update_reversal_costs(tour)


@kernel(allocates=False)
def _reverse(tour: DirectedTour, start: int, size: int) -> None:
    """Reverse `size` nodes from the place `start` on. They may run round the end of the order."""
    order = tour.order
    nodes = len(order)
    low, high = start % nodes, (start + size - 1) % nodes
    for _ in range(size // 2):
        order[low], order[high] = order[high], order[low]
        tour.place[order[low]], tour.place[order[high]] = low, high
        low = low + 1 if low + 1 < nodes else 0
        high = high - 1 if high else nodes - 1


@kernel(allocates=False)
def update_reversal_costs(tour: DirectedTour) -> None:
    """This must follow every change of `tour.order`."""
    if not tour.symmetric:
        for place, node in enumerate(tour.order):
            following = node_after(tour, node, 1)
            extra = tour.distance[following, node] - tour.distance[node, following]
            tour.reversal_costs[place + 1] = tour.reversal_costs[place] + extra


@inner_kernel
def _activate(tour: DirectedTour, node: int) -> None:
    if not tour.is_active[node]:
        tour.is_active[node] = True
        tour.active[tour.active[-1]] = node
        tour.active[-1] += 1
