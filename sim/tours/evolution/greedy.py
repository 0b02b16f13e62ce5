"""Build a first tour by the greedy edge heuristic, with noise so that each tour differs.

Candidate edges are added cheapest first, unless they would give a node a third neighbour or close a
cycle. That leaves several paths, called fragments, which are joined by nearest neighbour.
"""

import numpy as np

from data.compiled import kernel
from matching.instances import Integers
from sim.tours.evolution.candidates import Candidates
from sim.tours.evolution.costs import Costs, edge_cost
from sim.tours.evolution.links import NO_NODE, add_edge, find_root, next_node

NOISE = 1.0  # an edge seems longer by up to this share of its length


def greedy_tour(costs: Costs, near: Candidates, rng: np.random.Generator) -> Integers:
    nodes = len(costs.fixed)
    noisy_costs = near.cost * rng.uniform(1, 1 + NOISE, near.cost.shape)
    tails, ranks = np.divmod(noisy_costs.argsort(axis=None), near.node.shape[1])
    links = costs.fixed.copy()
    _add_edges(links, tails, ranks, near.node, np.arange(nodes))

    fragment_ends = rng.permutation(np.flatnonzero(links[:, 1] == NO_NODE))
    order = np.empty(nodes, np.int64)
    _join_fragments(costs, links, fragment_ends, order)
    return order


@kernel(allocates=False)
def _add_edges(
    links: Integers, tails: Integers, ranks: Integers, heads: Integers, fragment: Integers
) -> None:
    """Add each edge from `tail` to `heads[tail, rank]` that fits. `fragment` has disjoint sets."""
    for a in range(len(links)):
        for side in range(2):
            if links[a, side] != NO_NODE:
                fragment[find_root(fragment, a)] = find_root(fragment, links[a, side])
    for edge, a in enumerate(tails):
        b = heads[a, ranks[edge]]
        both_are_ends = links[a, 1] == links[b, 1] == NO_NODE
        if both_are_ends and find_root(fragment, a) != find_root(fragment, b):
            fragment[find_root(fragment, a)] = find_root(fragment, b)
            add_edge(links, a, b)


@kernel(allocates=False)
def _join_fragments(costs: Costs, links: Integers, ends: Integers, order: Integers) -> None:
    """Fill `order`: follow a fragment to its far end, and go on to the nearest end of another.

    There are no `ends` if the fixed edges are a whole tour.
    """
    ends_left = len(ends)
    visited = 0
    node = ends[0] if len(ends) else 0
    while visited < len(order):
        first = node
        last = NO_NODE
        while node != NO_NODE and visited < len(order):
            order[visited] = node
            visited += 1
            last, node = node, next_node(links, last, node)
        index = 0
        least_cost = np.inf
        while index < ends_left:
            if ends[index] == first or ends[index] == last:  # these ends are used up
                ends_left -= 1
                ends[index] = ends[ends_left]
                continue
            cost = edge_cost(costs, last, ends[index])
            if cost < least_cost:
                node, least_cost = ends[index], cost
            index += 1
