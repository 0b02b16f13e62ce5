"""Edge assembly crossover, with one AB-cycle for a child (Nagata and Kobayashi, 2013).

The edges that only one of two parents has fall into cycles that take turns between them. A child
is the mother with one cycle's edges exchanged, and its subtours joined. A tour is held as links:
the two neighbours of each node.
"""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Integers
from sim.tours.evolution.candidates import Candidates
from sim.tours.evolution.costs import NOBODY, Costs, between, is_fixed, root
from sim.tours.evolution.greedy import onward

CHILDREN = 20


class Nursery(NamedTuple):
    """Room for one thread to work in."""

    child: Integers  # links
    order: Integers  # of the mother
    place: Integers
    unused: Integers  # (parent, node, side): the edges that are in no cycle yet
    path: Integers
    on_path: Integers  # (parent, node): where the path leaves the node by that parent's edge
    cycles: Integers  # their nodes, end to end; each starts with an edge of the mother
    bounds: Integers  # (cycle, start or end)
    cuts: Integers  # the places after which the mother is cut into segments
    subtour: Integers  # disjoint sets of segments
    sizes: Integers
    members: Integers  # of one subtour
    is_member: np.ndarray
    changed: Integers  # the nodes at which the child differs; some are there twice


def new_nursery(nodes: int) -> Nursery:
    def room(*shape: int) -> Integers:
        return np.full(shape, NOBODY)

    return Nursery(
        *(room(nodes, 2), room(nodes), room(nodes), room(2, nodes, 2), room(2 * nodes + 1)),
        *(room(2, nodes), room(2 * nodes), room(nodes, 2), room(nodes), room(nodes), room(nodes)),
        *(room(nodes), np.zeros(nodes, np.bool_), room(6 * nodes)),
    )


def links_of(order: Integers) -> np.ndarray:
    links = np.empty((len(order), 2), np.int32)
    links[order, 0], links[order, 1] = np.roll(order, 1), np.roll(order, -1)
    return links


@kernel(allocates=False)
def walk(links: Integers, order: Integers) -> None:
    before, node = links[0, 0], 0
    for place in range(len(order)):
        order[place] = node
        before, node = node, onward(links, before, node)


@kernel(allocates=False)
def breed(
    costs: Costs,
    near: Candidates,
    room: Nursery,
    population: Integers,
    couples: Integers,
    heirs: Integers,
    gains: np.ndarray,
) -> None:
    """For each mother, father and seed, write her heir and its gain, if she has a shorter child.

    The heir is the child that saves most for the diversity that it costs the population.
    """
    for couple in range(len(couples)):
        index = couples[couple, 0]
        mother, best_score = population[index], 0.0
        np.random.seed(couples[couple, 2])
        cycles = _find_cycles(room, mother, population[couples[couple, 1]])
        gains[index], children = 0.0, 0
        while cycles and children < CHILDREN:
            drawn, cycles = int(np.random.random() * cycles), cycles - 1
            cycle = room.cycles[room.bounds[drawn, 0] : room.bounds[drawn, 1]]
            for side in range(2):
                room.bounds[drawn, side] = room.bounds[cycles, side]
            gain = 0.0
            for step in range(len(cycle)):
                cost = between(costs, cycle[step - 1], cycle[step])
                gain += cost if step & 1 else -cost
            if gain <= costs.least_gain:
                continue  # joining subtours hardly ever saves anything
            if not children:
                _copy(mother, room.child)
                walk(mother, room.order)
                for place, node in enumerate(room.order):
                    room.place[node] = place
            children += 1
            gain, changes = _make_child(costs, near, room, cycle, gain)
            if gain > costs.least_gain:
                score = gain / max(_entropy_lost(room, population, mother, changes), 1e-9)
                if score > best_score:
                    best_score, gains[index] = score, gain
                    _copy(room.child, heirs[index])
            for node in room.changed[:changes]:
                room.child[node, 0], room.child[node, 1] = mother[node, 0], mother[node, 1]


@inner_kernel
def _find_cycles(room: Nursery, mother: Integers, father: Integers) -> int:
    """Walk at random along the parents' edges in turn, and cut off each loop. Returns how many."""
    unused, path, on_path = room.unused, room.path, room.on_path
    for node in range(len(mother)):
        for side in range(2):
            hers, his = mother[node, side], father[node, side]
            unused[0, node, side] = NOBODY if _has(father, node, hers) else hers
            unused[1, node, side] = NOBODY if _has(mother, node, his) else his
    cycles, written = 0, 0
    for start in range(len(mother)):
        end, path[0] = 0, start
        while end or max(unused[0, start, 0], unused[0, start, 1]) != NOBODY:
            node, parent = path[end], end & 1
            on_path[parent, node] = end
            side = int(unused[parent, node, 0] == NOBODY)
            if not side and unused[parent, node, 1] != NOBODY:
                side = int(np.random.random() < 0.5)
            other = unused[parent, node, side]
            unused[parent, node, side] = NOBODY
            _relink(unused[parent], other, node, NOBODY)
            end += 1
            path[end], loop = other, on_path[end & 1, other]
            if loop != NOBODY:
                room.bounds[cycles, 0] = written
                for step in range(loop, end):
                    on_path[step & 1, path[step]] = NOBODY
                    room.cycles[written], written = path[step + (loop & 1)], written + 1
                room.bounds[cycles, 1], cycles, end = written, cycles + 1, loop
    return cycles


@inner_kernel
def _make_child(
    costs: Costs, near: Candidates, room: Nursery, cycle: Integers, gain: float
) -> tuple[float, int]:
    """Returns the gain, or 0 once that is spent, and the number of changed nodes."""
    nodes, changes, segments = len(room.order), len(cycle), len(cycle) // 2
    cuts, subtour, sizes = room.cuts[:segments], room.subtour, room.sizes
    for edge in range(segments):
        before, a, b = cycle[2 * edge - 1], cycle[2 * edge], cycle[2 * edge + 1]
        _relink(room.child, a, b, before)
        _relink(room.child, b, a, cycle[(2 * edge + 2) % len(cycle)])
        room.changed[2 * edge], room.changed[2 * edge + 1] = a, b
        low, high = min(room.place[a], room.place[b]), max(room.place[a], room.place[b])
        cut, rank = low if high == low + 1 else high, edge
        while rank and cuts[rank - 1] > cut:
            cuts[rank], rank = cuts[rank - 1], rank - 1
        cuts[rank] = cut
    for segment in range(segments):
        subtour[segment] = segment
        sizes[segment] = cuts[segment] - cuts[segment - 1] + (0 if segment else nodes)
    subtours = segments
    for edge in range(segments):
        subtours -= _unite(room, cuts, cycle[2 * edge - 1], cycle[2 * edge])
    for _ in range(subtours - 1):
        smallest = root(subtour, 0)
        for segment in range(segments):
            if subtour[segment] == segment and sizes[segment] < sizes[smallest]:
                smallest = segment
        cost, a, b, c, d = _cheapest_join(costs, near, room, cuts, smallest)
        gain -= cost
        if gain <= 0:
            return 0.0, changes
        for node, old, new in ((a, b, c), (b, a, d), (c, d, a), (d, c, b)):
            _relink(room.child, node, old, new)
            room.changed[changes], changes = node, changes + 1
        _unite(room, cuts, a, c)
    return gain, changes


@inner_kernel
def _cheapest_join(
    costs: Costs, near: Candidates, room: Nursery, cuts: Integers, subtour: int
) -> tuple[float, int, int, int, int]:
    """Its cost, the edge a-b of the subtour and the edge c-d outside, which become a-c and b-d."""
    child, size = room.child, 0
    for segment in range(len(cuts)):
        if root(room.subtour, segment) == subtour:
            first = cuts[segment - 1] + 1 - (0 if segment else len(child))
            for place in range(first, cuts[segment] + 1):
                room.members[size], size = room.order[place], size + 1
                room.is_member[room.order[place]] = True
    best = np.inf, 0, 0, 0, 0
    for a in room.members[:size]:
        for rank in range(near.node.shape[1]):
            c = near.node[a, rank]
            if room.is_member[c]:
                continue
            for side in range(2):
                b = child[a, side]
                opened = near.cost[a, rank] - between(costs, a, b)
                for other_side in range(2):
                    d = child[c, other_side]
                    cost = opened + between(costs, b, d) - between(costs, c, d)
                    if cost < best[0] and not (is_fixed(costs, a, b) or is_fixed(costs, c, d)):
                        best = cost, a, b, c, d
    for a in room.members[:size]:
        room.is_member[a] = False
    return best


@inner_kernel
def _entropy_lost(room: Nursery, population: Integers, mother: Integers, changes: int) -> float:
    """Of the edges' frequencies in the population, were the child to replace its mother."""
    lost, changed = 0.0, room.changed[:changes]
    for node in changed:
        if not room.is_member[node]:
            room.is_member[node] = True
            for side in range(2):
                old, new = mother[node, side], room.child[node, side]
                if old > node and not _has(room.child, node, old):
                    count = _frequency(population, node, old)
                    lost += _plogp(count - 1, len(population)) - _plogp(count, len(population))
                if new > node and not _has(mother, node, new):
                    count = _frequency(population, node, new)
                    lost += _plogp(count + 1, len(population)) - _plogp(count, len(population))
    for node in changed:
        room.is_member[node] = False
    return lost


@inner_kernel
def _frequency(population: Integers, a: int, b: int) -> int:
    count = 0
    for tour in range(len(population)):
        count += (population[tour, a, 0] == b) | (population[tour, a, 1] == b)
    return count


@inner_kernel
def _plogp(count: int, total: int) -> float:
    return count / total * math.log(count / total) if count else 0.0


@inner_kernel
def _unite(room: Nursery, cuts: Integers, a: int, b: int) -> int:
    """Make one subtour of those of two nodes. Returns 1 if they were two."""
    one = root(room.subtour, _segment(cuts, room.place[a]))
    other = root(room.subtour, _segment(cuts, room.place[b]))
    if one == other:
        return 0
    room.subtour[one] = other
    room.sizes[other] += room.sizes[one]
    return 1


@inner_kernel
def _segment(cuts: Integers, place: int) -> int:
    low, high = 0, len(cuts)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cuts[middle] < place else (low, middle)
    return low if low < len(cuts) else 0


@inner_kernel
def _has(links: Integers, a: int, b: int) -> bool:
    return (links[a, 0] == b) | (links[a, 1] == b)


@inner_kernel
def _relink(links: Integers, node: int, old: int, new: int) -> None:
    links[node, int(links[node, 0] != old)] = new


@inner_kernel
def _copy(source: Integers, target: Integers) -> None:
    for node in range(len(source)):
        target[node, 0], target[node, 1] = source[node, 0], source[node, 1]
