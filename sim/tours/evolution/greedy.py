"""A first tour: the cheapest edges that fit, and then from each fragment to the nearest."""

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Integers
from sim.tours.evolution.candidates import Candidates
from sim.tours.evolution.costs import NOBODY, Costs, between, root

NOISE = 1.0  # an edge seems longer by up to this share, so that the tours differ


def greedy_tour(costs: Costs, near: Candidates, rng: np.random.Generator) -> Integers:
    edges = (near.cost * rng.uniform(1, 1 + NOISE, near.cost.shape)).argsort(axis=None)
    links, nodes = costs.fixed.copy(), len(costs.fixed)
    _add_edges(links, *np.divmod(edges, near.node.shape[1]), near.node, np.arange(nodes))
    ends, order = rng.permutation(np.flatnonzero(links[:, 1] == NOBODY)), np.empty(nodes, np.int64)
    _join_fragments(costs, links, ends, order)
    return order


@kernel(allocates=False)
def _add_edges(
    links: Integers, tails: Integers, ranks: Integers, heads: Integers, fragment: Integers
) -> None:
    for a in range(len(links)):
        for side in range(2):
            if links[a, side] != NOBODY:
                fragment[root(fragment, a)] = root(fragment, links[a, side])
    for edge, a in enumerate(tails):
        b = heads[a, ranks[edge]]
        if links[a, 1] == links[b, 1] == NOBODY and root(fragment, a) != root(fragment, b):
            fragment[root(fragment, a)] = root(fragment, b)
            links[a, int(links[a, 0] != NOBODY)], links[b, int(links[b, 0] != NOBODY)] = b, a


@kernel(allocates=False)
def _join_fragments(costs: Costs, links: Integers, ends: Integers, order: Integers) -> None:
    """There are no `ends` if the fixed edges are a whole tour."""
    left, done, node = len(ends), 0, ends[0] if len(ends) else 0
    while done < len(order):
        entry, before = node, NOBODY
        while node != NOBODY and done < len(order):
            order[done], done = node, done + 1
            before, node = node, onward(links, before, node)
        index, least = 0, np.inf
        while index < left:
            if ends[index] == entry or ends[index] == before:
                left -= 1
                ends[index] = ends[left]
                continue
            cost = between(costs, before, ends[index])
            if cost < least:
                node, least = ends[index], cost
            index += 1


@inner_kernel
def onward(links: Integers, before: int, node: int) -> int:
    return links[node, 1] if links[node, 0] == before else links[node, 0]
