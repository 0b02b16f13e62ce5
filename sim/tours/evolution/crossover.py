"""Edge assembly crossover, or EAX (Nagata and Kobayashi, 2013), with one AB-cycle for each child.

Take two tours, a mother and a father, and leave out the edges that they share. The other edges fall
into *AB-cycles*, in which an edge of the mother and an edge of the father take turns. A child is
made in two steps:

1. Copy the mother, remove her edges in one AB-cycle, and add the father's. Every node still has two
   neighbours, but the result may be several separate *subtours*.
2. Join the smallest subtour to another by the cheapest exchange of two edges, until one is left.

Step 1 cuts the mother into a few *segments*, and every subtour consists of whole segments. So the
subtours are tracked as disjoint sets of segments, and a child costs far less than a pass over all
nodes. All tours here are held as links.
"""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Floats, Integers
from sim.tours.evolution.candidates import Candidates
from sim.tours.evolution.costs import Costs, edge_cost, is_fixed
from sim.tours.evolution.links import (
    NO_NODE,
    copy_links,
    find_root,
    has_edge,
    replace_neighbour,
    write_order,
)

CHILDREN = 20  # of one couple, at most
LEAST_ENTROPY_LOSS = 1e-9  # stands in for the loss of a child that costs no diversity


class Scratch(NamedTuple):
    """The arrays that one thread works in. An axis `parent` has 0 for the mother, 1 the father."""

    child: Integers  # its links
    order: Integers  # the mother's nodes, as she visits them
    place: Integers  # of each node in `order`

    unused: Integers  # (parent, node, side): the links that are in no AB-cycle yet
    path: Integers  # the nodes of the walk that finds AB-cycles
    on_path: Integers  # (parent, node): the step at which the walk left it by that parent's edge
    cycles: Integers  # the nodes of all AB-cycles, end to end; each starts with a mother's edge
    bounds: Integers  # (cycle, 2): where each starts and ends in `cycles`

    cuts: Integers  # the sorted places after which the mother is cut; segment k ends at cuts[k]
    subtour: Integers  # disjoint sets of segments
    sizes: Integers  # the nodes in each subtour, at its root
    members: Integers  # the nodes of one subtour
    is_marked: np.ndarray  # for each node; whoever sets a mark clears it again
    changed: Integers  # the nodes at which the child differs from its mother, some of them twice


def new_scratch(nodes: int) -> Scratch:
    def array(*shape: int) -> Integers:
        return np.full(shape, NO_NODE)

    return Scratch(
        child=array(nodes, 2),
        order=array(nodes),
        place=array(nodes),
        unused=array(2, nodes, 2),
        path=array(2 * nodes + 1),
        on_path=array(2, nodes),
        cycles=array(2 * nodes),
        bounds=array(nodes, 2),
        cuts=array(nodes),
        subtour=array(nodes),
        sizes=array(nodes),
        members=array(nodes),
        is_marked=np.zeros(nodes, np.bool_),
        changed=array(6 * nodes),
    )


@kernel(allocates=False)
def breed(
    costs: Costs,
    near: Candidates,
    scratch: Scratch,
    population: Integers,
    couples: Integers,
    best_children: Integers,
    gains: Floats,
) -> None:
    """Find each mother's best child. A row of `couples` has a mother, a father and a seed.

    The child goes in `best_children` and the length that it saves in `gains`, both at the mother's
    index. The gain is 0 if no child is shorter. The best child saves most for each unit of entropy
    that the population would lose, which keeps the tours from becoming alike too early.
    """
    for couple in range(len(couples)):
        index = couples[couple, 0]
        mother = population[index]
        np.random.seed(couples[couple, 2])
        cycles_left = _find_ab_cycles(scratch, mother, population[couples[couple, 1]])
        gains[index] = 0.0
        best_score = 0.0
        children = 0
        while cycles_left and children < CHILDREN:
            drawn = int(np.random.random() * cycles_left)
            cycle = scratch.cycles[scratch.bounds[drawn, 0] : scratch.bounds[drawn, 1]]
            cycles_left -= 1
            for side in range(2):
                scratch.bounds[drawn, side] = scratch.bounds[cycles_left, side]
            gain = _gain_of_cycle(costs, cycle)
            if gain <= costs.least_gain:
                continue  # joining the subtours would hardly ever save anything
            if not children:
                _start_from(scratch, mother)
            children += 1
            gain, changes = _make_child(costs, near, scratch, cycle, gain)
            if gain > costs.least_gain:
                entropy_lost = _entropy_lost(scratch, population, mother, changes)
                score = gain / max(entropy_lost, LEAST_ENTROPY_LOSS)
                if score > best_score:
                    best_score = score
                    gains[index] = gain
                    copy_links(scratch.child, best_children[index])
            for node in scratch.changed[:changes]:  # the next child starts as the mother again
                scratch.child[node, 0], scratch.child[node, 1] = mother[node, 0], mother[node, 1]


@inner_kernel
def _start_from(scratch: Scratch, mother: Integers) -> None:
    copy_links(mother, scratch.child)
    write_order(mother, scratch.order)
    for place, node in enumerate(scratch.order):
        scratch.place[node] = place


@inner_kernel
def _gain_of_cycle(costs: Costs, cycle: Integers) -> float:
    """The length of the mother's edges in an AB-cycle, less that of the father's."""
    gain = 0.0
    for step in range(len(cycle)):
        cost = edge_cost(costs, cycle[step - 1], cycle[step])
        gain += cost if step & 1 else -cost
    return gain


@inner_kernel
def _find_ab_cycles(scratch: Scratch, mother: Integers, father: Integers) -> int:
    """Fill `scratch.cycles` and `scratch.bounds`, and return the number of AB-cycles.

    A random walk takes an unused edge of the mother at even steps, and one of the father at odd
    steps. When it is back at a node that it left by the parent whose turn it is, the steps since
    then are an AB-cycle. They are cut off, and the walk goes on from that node.
    """
    unused, path, on_path = scratch.unused, scratch.path, scratch.on_path
    for node in range(len(mother)):
        for side in range(2):
            hers, his = mother[node, side], father[node, side]
            unused[0, node, side] = NO_NODE if has_edge(father, node, hers) else hers
            unused[1, node, side] = NO_NODE if has_edge(mother, node, his) else his
    cycles = 0
    written = 0
    for start in range(len(mother)):
        path[0] = start
        end = 0
        while end or max(unused[0, start, 0], unused[0, start, 1]) != NO_NODE:
            node = path[end]
            parent = end & 1
            on_path[parent, node] = end
            side = int(unused[parent, node, 0] == NO_NODE)
            if not side and unused[parent, node, 1] != NO_NODE:  # both edges are unused
                side = int(np.random.random() < 0.5)
            other = unused[parent, node, side]
            unused[parent, node, side] = NO_NODE
            replace_neighbour(unused[parent], other, node, NO_NODE)
            end += 1
            path[end] = other
            cycle_start = on_path[end & 1, other]
            if cycle_start != NO_NODE:
                scratch.bounds[cycles, 0] = written
                for step in range(cycle_start, end):
                    on_path[step & 1, path[step]] = NO_NODE
                    # A cycle that starts with the father's edge is stored from its second node.
                    scratch.cycles[written] = path[step + (cycle_start & 1)]
                    written += 1
                scratch.bounds[cycles, 1] = written
                cycles += 1
                end = cycle_start
    return cycles


@inner_kernel
def _make_child(
    costs: Costs, near: Candidates, scratch: Scratch, cycle: Integers, gain: float
) -> tuple[float, int]:
    """Turn `scratch.child` from the mother into her child by this AB-cycle, which saves `gain`.

    Returns the gain after the subtours are joined, and the number of entries in `scratch.changed`.
    If joining uses up the gain, the child is left unfinished, and the gain is 0.
    """
    segments = len(cycle) // 2
    cuts = scratch.cuts[:segments]
    _exchange_edges(scratch, cuts, cycle)
    changes = len(cycle)
    subtours = _find_subtours(scratch, cuts, cycle)
    subtour, sizes = scratch.subtour, scratch.sizes
    for _ in range(subtours - 1):
        smallest = find_root(subtour, 0)
        for segment in range(segments):
            if subtour[segment] == segment and sizes[segment] < sizes[smallest]:
                smallest = segment
        cost, a, b, c, d = _cheapest_join(costs, near, scratch, cuts, smallest)
        gain -= cost
        if gain <= 0:
            return 0.0, changes
        for node, old, new in ((a, b, c), (b, a, d), (c, d, a), (d, c, b)):
            replace_neighbour(scratch.child, node, old, new)
            scratch.changed[changes] = node
            changes += 1
        _unite_subtours(scratch, cuts, a, c)
    return gain, changes


@inner_kernel
def _exchange_edges(scratch: Scratch, cuts: Integers, cycle: Integers) -> None:
    """Replace each of the mother's edges a-b in the cycle by the father's, and fill `cuts`."""
    for edge in range(len(cuts)):
        a, b = cycle[2 * edge], cycle[2 * edge + 1]
        replace_neighbour(scratch.child, a, b, cycle[2 * edge - 1])
        replace_neighbour(scratch.child, b, a, cycle[(2 * edge + 2) % len(cycle)])
        scratch.changed[2 * edge], scratch.changed[2 * edge + 1] = a, b
        low, high = min(scratch.place[a], scratch.place[b]), max(scratch.place[a], scratch.place[b])
        cut = low if high == low + 1 else high  # or else the edge is from the last place to place 0
        rank = edge
        while rank and cuts[rank - 1] > cut:  # insertion sort
            cuts[rank] = cuts[rank - 1]
            rank -= 1
        cuts[rank] = cut


@inner_kernel
def _find_subtours(scratch: Scratch, cuts: Integers, cycle: Integers) -> int:
    """Unite the segments that the father's edges connect, and return the number of subtours."""
    nodes = len(scratch.order)
    for segment in range(len(cuts)):  # segment 0 runs round the end of the mother's order
        scratch.subtour[segment] = segment
        scratch.sizes[segment] = cuts[segment] - cuts[segment - 1] + (0 if segment else nodes)
    subtours = len(cuts)
    for edge in range(len(cuts)):
        if _unite_subtours(scratch, cuts, cycle[2 * edge - 1], cycle[2 * edge]):
            subtours -= 1
    return subtours


@inner_kernel
def _cheapest_join(
    costs: Costs, near: Candidates, scratch: Scratch, cuts: Integers, subtour: int
) -> tuple[float, int, int, int, int]:
    """The cheapest way to join a subtour to any other, as (cost, a, b, c, d).

    The subtour's edge a-b and the edge c-d outside it become a-c and b-d.
    """
    child = scratch.child
    size = 0
    for segment in range(len(cuts)):
        if find_root(scratch.subtour, segment) == subtour:
            first = cuts[segment - 1] + 1 - (0 if segment else len(child))
            for place in range(first, cuts[segment] + 1):
                scratch.members[size] = scratch.order[place]
                size += 1
                scratch.is_marked[scratch.order[place]] = True
    best = np.inf, 0, 0, 0, 0
    for a in scratch.members[:size]:
        for rank in range(near.node.shape[1]):
            c = near.node[a, rank]
            if scratch.is_marked[c]:
                continue
            for side in range(2):
                b = child[a, side]
                cost_at_a = near.cost[a, rank] - edge_cost(costs, a, b)
                for other_side in range(2):
                    d = child[c, other_side]
                    cost = cost_at_a + edge_cost(costs, b, d) - edge_cost(costs, c, d)
                    if cost < best[0] and not (is_fixed(costs, a, b) or is_fixed(costs, c, d)):
                        best = cost, a, b, c, d
    for a in scratch.members[:size]:
        scratch.is_marked[a] = False
    return best


@inner_kernel
def _unite_subtours(scratch: Scratch, cuts: Integers, a: int, b: int) -> bool:
    """Record that two nodes are in one subtour. Returns whether they were in two before."""
    one = find_root(scratch.subtour, _segment_at(cuts, scratch.place[a]))
    other = find_root(scratch.subtour, _segment_at(cuts, scratch.place[b]))
    if one == other:
        return False
    scratch.subtour[one] = other
    scratch.sizes[other] += scratch.sizes[one]
    return True


@inner_kernel
def _segment_at(cuts: Integers, place: int) -> int:
    """The segment that holds a place of the mother's order, by binary search."""
    low, high = 0, len(cuts)
    while low < high:
        middle = (low + high) // 2
        if cuts[middle] < place:
            low = middle + 1
        else:
            high = middle
    return low if low < len(cuts) else 0


@inner_kernel
def _entropy_lost(scratch: Scratch, population: Integers, mother: Integers, changes: int) -> float:
    """The diversity that the population would lose if the child replaced its mother.

    Diversity is the entropy of the edges: the sum of -p log p, where p is the share of the tours
    that have an edge. Only the edges in which the child differs change their p.
    """
    tours = len(population)
    changed = scratch.changed[:changes]
    lost = 0.0
    for node in changed:
        if scratch.is_marked[node]:
            continue
        scratch.is_marked[node] = True
        for side in range(2):  # each edge is counted at its lower node
            old, new = mother[node, side], scratch.child[node, side]
            if old > node and not has_edge(scratch.child, node, old):
                count = _tours_with_edge(population, node, old)
                lost += _p_log_p(count - 1, tours) - _p_log_p(count, tours)
            if new > node and not has_edge(mother, node, new):
                count = _tours_with_edge(population, node, new)
                lost += _p_log_p(count + 1, tours) - _p_log_p(count, tours)
    for node in changed:
        scratch.is_marked[node] = False
    return lost


@inner_kernel
def _tours_with_edge(population: Integers, a: int, b: int) -> int:
    count = 0
    for tour in range(len(population)):
        count += (population[tour, a, 0] == b) | (population[tour, a, 1] == b)
    return count


@inner_kernel
def _p_log_p(count: int, total: int) -> float:
    return count / total * math.log(count / total) if count else 0.0
