"""2-opt and Or-opt on a directed tour, tried only towards a node's nearest neighbours."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Floats, Integers

NEIGHBOURS = 10


class Ring(NamedTuple):
    """A tour under change."""

    distance: Floats
    nearest: Integers  # (node, rank): where it is cheapest to go next
    symmetric: bool
    least_gain: float  # anything smaller is rounding
    order: Integers
    place: Integers  # of each node in `order`
    turn_cost: Floats  # [k]: what driving the first k links backwards would add
    awake: Integers  # a stack of the nodes whose links have changed; its size is kept last
    is_awake: np.ndarray


@kernel
def new_ring(distance: Floats, order: Integers) -> Ring:
    nodes = len(order)
    ring = Ring(
        distance,
        nearest_nodes(distance, min(NEIGHBOURS, nodes - 1)),
        bool((distance == distance.T).all()),
        1e-13 * max(distance.max(), -distance.min()),
        order.copy(),
        np.argsort(order),
        np.zeros(nodes + 1),
        np.zeros(nodes + 1, np.int64),
        np.zeros(nodes, np.bool_),
    )
    count_turns(ring)
    for node in order:
        _wake(ring, node)
    return ring


@kernel
def nearest_nodes(distance: Floats, count: int) -> Integers:
    """For each row, its `count` smallest cells off the diagonal, smallest first."""
    nearest = np.empty((len(distance), count), np.int64)
    for node, row in enumerate(distance):
        found, size = nearest[node], 0
        for other in range(len(row)):
            if other == node or (size == count and row[other] >= row[found[count - 1]]):
                continue
            rank, size = min(size, count - 1), min(size + 1, count)
            while rank and row[found[rank - 1]] > row[other]:
                found[rank] = found[rank - 1]
                rank -= 1
            found[rank] = other
    return nearest


@kernel(allocates=False)
def descend(ring: Ring) -> float:
    """Make improving moves until no node is awake. Returns the length saved."""
    saved = 0.0
    while ring.awake[-1]:
        ring.awake[-1] -= 1
        node = ring.awake[ring.awake[-1]]
        ring.is_awake[node] = False
        saved += _two_opt(ring, node, 1) or _two_opt(ring, node, -1) or _or_opt(ring, node)
    return saved


@inner_kernel
def _two_opt(ring: Ring, a: int, way: int) -> float:
    """Join `a` to a neighbour `b`, and the nodes beside them to each other."""
    d, beside_a = ring.distance, after(ring, a, way)
    dropped = d[a, beside_a] if way > 0 else d[beside_a, a]
    for b in ring.nearest[a]:
        if d[a, b] >= dropped:
            break
        before, last = (a, b) if way > 0 else (beside_a, after(ring, b, -1))
        first, beyond = after(ring, before, 1), after(ring, last, 1)
        gain = d[before, first] + d[last, beyond] - d[before, last] - d[first, beyond]
        gain -= _turning(ring, first, last)
        if gain > ring.least_gain and beyond != before:
            for node in (before, first, last, beyond):
                _wake(ring, node)
            _turn(ring, first, last)
            return gain
    return 0.0


@inner_kernel
def _or_opt(ring: Ring, a: int) -> float:
    """Move the stretch that follows `a`, of any length, to a later place."""
    d, next_a = ring.distance, after(ring, a, 1)
    for next_b in ring.nearest[a]:
        first_gain = d[a, next_a] - d[a, next_b]
        if first_gain <= 0:
            break
        b = after(ring, next_b, -1)
        for next_c in ring.nearest[b]:
            second_gain = first_gain + d[b, next_b] - d[b, next_c]
            if second_gain <= 0:
                break
            c = after(ring, next_c, -1)
            gain = second_gain + d[c, next_c] - d[c, next_a]
            if gain > ring.least_gain and _steps(ring, a, c) > _steps(ring, a, b):
                return swap_stretches(ring, a, b, c)
    return 0.0


@kernel(allocates=False)
def swap_stretches(ring: Ring, a: int, b: int, c: int) -> float:
    """Swap the stretch after `a` up to `b` with that after `b` up to `c`. Returns the gain."""
    d, next_a, next_b, next_c = (
        ring.distance,
        after(ring, a, 1),
        after(ring, b, 1),
        after(ring, c, 1),
    )
    for node in (a, b, c, next_a, next_b, next_c):
        _wake(ring, node)
    gain = d[a, next_a] + d[b, next_b] + d[c, next_c] - d[a, next_b] - d[b, next_c] - d[c, next_a]
    # Swapping any two of the ring's three stretches gives the same tour, so the longest stays.
    while _steps(ring, c, a) < max(_steps(ring, a, b), _steps(ring, b, c)):
        a, b, c = b, c, a
    start, first, second = ring.place[a] + 1, _steps(ring, a, b), _steps(ring, b, c)
    _reverse(ring, start, first + second)
    _reverse(ring, start, second)
    _reverse(ring, start + second, first)
    count_turns(ring)
    return gain


@inner_kernel
def after(ring: Ring, node: int, steps: int) -> int:
    place = ring.place[node] + steps
    return ring.order[place if place < len(ring.order) else place - len(ring.order)]


@inner_kernel
def _steps(ring: Ring, start: int, end: int) -> int:
    steps = ring.place[end] - ring.place[start]
    return steps if steps >= 0 else steps + len(ring.order)


@inner_kernel
def _turning(ring: Ring, first: int, last: int) -> float:
    start, end = ring.place[first], ring.place[last]
    around = ring.turn_cost[-1] if end < start else 0.0
    return ring.turn_cost[end] - ring.turn_cost[start] + around


@kernel(allocates=False)
def _turn(ring: Ring, first: int, last: int) -> None:
    size, nodes = _steps(ring, first, last) + 1, len(ring.order)
    if ring.symmetric and 2 * size > nodes:
        _reverse(ring, ring.place[last] + 1, nodes - size)
    else:
        _reverse(ring, ring.place[first], size)
    count_turns(ring)


@kernel(allocates=False)
def _reverse(ring: Ring, start: int, size: int) -> None:
    order, nodes = ring.order, len(ring.order)
    low, high = start % nodes, (start + size - 1) % nodes
    for _ in range(size // 2):
        order[low], order[high] = order[high], order[low]
        ring.place[order[low]], ring.place[order[high]] = low, high
        low, high = (low + 1 if low + 1 < nodes else 0), (high - 1 if high else nodes - 1)


@kernel(allocates=False)
def count_turns(ring: Ring) -> None:
    if not ring.symmetric:
        for place, node in enumerate(ring.order):
            following = after(ring, node, 1)
            extra = ring.distance[following, node] - ring.distance[node, following]
            ring.turn_cost[place + 1] = ring.turn_cost[place] + extra


@inner_kernel
def _wake(ring: Ring, node: int) -> None:
    if not ring.is_awake[node]:
        ring.is_awake[node] = True
        ring.awake[ring.awake[-1]] = node
        ring.awake[-1] += 1
