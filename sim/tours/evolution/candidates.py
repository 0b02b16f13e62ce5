"""The few edges of each node that a move may add.

In a cluster the nearest nodes all lie inside it. So a node first takes neighbours in all
directions: the nearest node, then the nearest that is no closer to one already taken, and so on.
These hold a minimum spanning tree, and need no coordinates. The nearest of the rest fill the list.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Floats, Integers
from sim.tours.evolution.costs import NOBODY, Costs, between, is_fixed

CANDIDATES, DIRECTIONS = 8, 5
ALL_PAIRS_UP_TO = 2000


class Candidates(NamedTuple):
    """By node and rising cost. A list is filled up with its own node, at an infinite cost."""

    node: Integers
    cost: Floats


def candidates_of(costs: Costs, point: Floats | None) -> Candidates:
    if len(costs.position) > ALL_PAIRS_UP_TO:
        first, pools = _pools(costs, costs.position[:, :2] if point is None else point)
    else:
        first, pools = np.empty(0, np.int64), np.arange(costs.first_free)
    nodes = len(costs.fixed)
    own = np.repeat(np.arange(nodes)[:, None], CANDIDATES + 1, axis=1)
    near = Candidates(own, np.full(own.shape, np.inf))
    _choose(costs, near, first, pools, np.empty(nodes, np.int64), np.empty(nodes))
    return near


def _pools(costs: Costs, point: Floats) -> tuple[Integers, Integers]:
    """Each node's nearest nodes and its Delaunay neighbours, as a sparse matrix's rows."""
    from scipy.sparse import csr_array
    from scipy.spatial import Delaunay, KDTree

    nodes, rng = len(point), np.random.default_rng(0)
    # Both libraries crawl where many points coincide or lie on a line.
    position, flat = (
        (each - each.mean(0)) / (np.ptp(each, axis=0).max() or 1) + 1e-7 * rng.random(each.shape)
        for each in (costs.position, point)
    )
    nearest = KDTree(position).query(position, CANDIDATES + 1, p=costs.norm)[1].ravel()
    first, beside = Delaunay(flat, qhull_options="QJ Qbb").vertex_neighbor_vertices
    rows = np.arange(0, len(nearest) + 1, CANDIDATES + 1)
    pools = csr_array((np.ones(len(nearest)), nearest, rows), (nodes, nodes))
    pools += csr_array((np.ones(len(beside)), beside, first), (nodes, nodes))
    return pools.indptr.astype(np.int64), pools.indices.astype(np.int64)


@kernel(allocates=False)
def _choose(
    costs: Costs, near: Candidates, first: Integers, pools: Integers, left: Integers, cost: Floats
) -> None:
    """With no `first`, all nodes share one pool. `left` and `cost` are room to work in."""
    for node in range(costs.first_free):
        pool = pools[first[node] : first[node + 1]] if len(first) else pools
        size = 0
        for other in pool:
            if other != node and not is_fixed(costs, node, other):
                left[size], cost[size] = other, between(costs, node, other)
                size += cost[size] < np.inf
        taken, unshaded = 0, size
        while size and taken < CANDIDATES:
            spreading = unshaded > 0 and taken < DIRECTIONS
            best = 0
            for index in range(1, unshaded if spreading else size):
                best = index if cost[index] < cost[best] else best
            chosen = left[best]
            _insert(near, node, chosen, cost[best])
            taken, size = taken + 1, size - 1
            if spreading:
                unshaded -= 1
                _swap(left, cost, best, unshaded)
                best = unshaded
                for index in range(unshaded - 1, -1, -1):
                    onward = between(costs, chosen, left[index])
                    if onward < cost[index] or onward == 0:
                        unshaded -= 1
                        _swap(left, cost, index, unshaded)
            _swap(left, cost, best, size)
        for free in range(costs.first_free, len(costs.fixed)):
            if costs.fixed[free, 1] == NOBODY and between(costs, node, free) == 0:
                _insert(near, node, free, 0.0)


@inner_kernel
def _swap(left: Integers, cost: Floats, a: int, b: int) -> None:
    left[a], left[b], cost[a], cost[b] = left[b], left[a], cost[b], cost[a]


@inner_kernel
def _insert(near: Candidates, node: int, other: int, cost: float) -> None:
    rank = CANDIDATES
    while rank and near.cost[node, rank - 1] > cost:
        near.node[node, rank] = near.node[node, rank - 1]
        near.cost[node, rank] = near.cost[node, rank - 1]
        rank -= 1
    near.node[node, rank], near.cost[node, rank] = other, cost
