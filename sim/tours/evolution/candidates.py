"""Candidate lists: for each node, the few edges that a move may add to the tour.

The nearest nodes alone are a poor list, because in a cluster they all lie inside it, and no move
could then change how clusters are connected. So a node first takes neighbours in all directions, as
in the relative neighbourhood graph. It takes the nearest node. That one *covers* every node which
is closer to it than to the list's owner. It then takes the nearest node that is not covered, and so
on. This needs no coordinates. The nearest of the remaining nodes fill the list.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Floats, Integers
from sim.tours.evolution.costs import Costs, edge_cost, is_fixed
from sim.tours.evolution.links import NO_NODE

CANDIDATES = 8  # of each node; a list has one more place, for the dummy stop of a path
DIRECTIONS = 5  # so many of them, at most, are chosen for lying in different directions
ALL_PAIRS_UP_TO = 2000  # points; with more, each node chooses from a pool of nearby ones


class Candidates(NamedTuple):
    """Arrays of shape (node, rank), cheapest first.

    A list that is too short is filled up with its own node, at an infinite cost.
    """

    node: Integers
    cost: Floats


def candidates_of(costs: Costs, point: Floats | None) -> Candidates:
    """`point` places the nodes on a flat map, for a problem that has one."""
    if len(costs.position) > ALL_PAIRS_UP_TO:
        flat = costs.position[:, :2] if point is None else point
        pool_starts, pools = _nearby_pools(costs, flat)
    else:
        pool_starts, pools = np.empty(0, np.int64), np.arange(costs.first_dummy)
    nodes = len(costs.fixed)
    own = np.repeat(np.arange(nodes)[:, None], CANDIDATES + 1, axis=1)
    near = Candidates(own, np.full(own.shape, np.inf))
    _choose(costs, near, pool_starts, pools, np.empty(nodes, np.int64), np.empty(nodes))
    return near


def _nearby_pools(costs: Costs, flat: Floats) -> tuple[Integers, Integers]:
    """Each node's nearest nodes and Delaunay neighbours, as CSR row starts and indices."""
    from scipy.sparse import csr_array
    from scipy.spatial import Delaunay, KDTree

    nodes = len(flat)
    rng = np.random.default_rng(0)
    position = _jittered(costs.position, rng)
    _, nearest = KDTree(position).query(position, CANDIDATES + 1, p=costs.norm)
    nearest_starts = np.arange(0, nearest.size + 1, CANDIDATES + 1)
    pools = csr_array((np.ones(nearest.size), nearest.ravel(), nearest_starts), (nodes, nodes))

    triangulation = Delaunay(_jittered(flat, rng), qhull_options="QJ Qbb")
    adjacent_starts, adjacent = triangulation.vertex_neighbor_vertices
    pools += csr_array((np.ones(len(adjacent)), adjacent, adjacent_starts), (nodes, nodes))
    return pools.indptr.astype(np.int64), pools.indices.astype(np.int64)


def _jittered(point: Floats, rng: np.random.Generator) -> Floats:
    """Scaled, with a little noise: SciPy is very slow on points that coincide or are in line."""
    width = np.ptp(point, axis=0).max() or 1
    return (point - point.mean(0)) / width + 1e-7 * rng.random(point.shape)


@kernel(allocates=False)
def _choose(
    costs: Costs,
    near: Candidates,
    pool_starts: Integers,
    pools: Integers,
    others: Integers,
    other_costs: Floats,
) -> None:
    """Fill `near`. If `pool_starts` is empty, `pools` is one pool that all nodes share.

    `others` and `other_costs` are scratch arrays. Their first `size` entries are the nodes that
    may still be chosen, and the first `uncovered` of those are covered by no chosen node.
    """
    for node in range(costs.first_dummy):
        pool = pools[pool_starts[node] : pool_starts[node + 1]] if len(pool_starts) else pools
        size = 0
        for other in pool:
            if other != node and not is_fixed(costs, node, other):
                others[size] = other
                other_costs[size] = edge_cost(costs, node, other)
                size += other_costs[size] < np.inf  # a missing edge is overwritten by the next
        taken = 0
        uncovered = size
        while size and taken < CANDIDATES:
            seeks_direction = uncovered > 0 and taken < DIRECTIONS
            best = 0
            for index in range(1, uncovered if seeks_direction else size):
                best = index if other_costs[index] < other_costs[best] else best
            chosen = others[best]
            _insert_by_cost(near, node, chosen, other_costs[best])
            taken += 1
            size -= 1
            if seeks_direction:
                uncovered -= 1
                _swap(others, other_costs, best, uncovered)
                best = uncovered
                for index in range(uncovered - 1, -1, -1):
                    from_chosen = edge_cost(costs, chosen, others[index])
                    if from_chosen < other_costs[index] or from_chosen == 0:
                        uncovered -= 1
                        _swap(others, other_costs, index, uncovered)
            _swap(others, other_costs, best, size)
        # Any node may become a path's end, if that end is not named.
        for dummy in range(costs.first_dummy, len(costs.fixed)):
            if costs.fixed[dummy, 1] == NO_NODE and edge_cost(costs, node, dummy) == 0:
                _insert_by_cost(near, node, dummy, 0.0)


@inner_kernel
def _swap(others: Integers, other_costs: Floats, a: int, b: int) -> None:
    others[a], others[b] = others[b], others[a]
    other_costs[a], other_costs[b] = other_costs[b], other_costs[a]


@inner_kernel
def _insert_by_cost(near: Candidates, node: int, other: int, cost: float) -> None:
    rank = CANDIDATES
    while rank and near.cost[node, rank - 1] > cost:
        near.node[node, rank] = near.node[node, rank - 1]
        near.cost[node, rank] = near.cost[node, rank - 1]
        rank -= 1
    near.node[node, rank] = other
    near.cost[node, rank] = cost
