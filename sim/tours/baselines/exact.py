"""Prove a tour the shortest, by Dantzig, Fulkerson and Johnson's integer programme and HiGHS.

There is a variable for each link, and each node must have two links. That still allows several
separate subtours. There are too many of those to forbid them all, so each is forbidden once it
appears in a solution, and the programme is solved again.
"""

import time
from typing import TYPE_CHECKING

import numpy as np

from data import InputError, NoResultError
from matching.instances import Floats, Integers
from sim.tours.graphs import Graphs

if TYPE_CHECKING:
    from scipy.optimize import LinearConstraint

MAX_NODES = 200
TIME_LIMIT_S = 300
LARGEST_COST = 1e7  # the distances are scaled to this, because HiGHS's tolerances are absolute


def proven_optimum(graphs: Graphs) -> Integers:
    if graphs.nodes > MAX_NODES:
        raise InputError(f"an optimum is proven for up to {MAX_NODES} nodes, not {graphs.nodes:,}")
    if graphs.nodes < 3:
        return np.tile(np.arange(graphs.nodes), (len(graphs), 1))
    return np.stack([_optimum(distance) for distance in graphs.distance])


def _optimum(distance: Floats) -> Integers:
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components, depth_first_order

    nodes = len(distance)
    symmetric = bool((distance == distance.T).all())
    tail, head = np.triu_indices(nodes, 1) if symmetric else np.nonzero(~np.eye(nodes, dtype=bool))
    cost = distance[tail, head] * LARGEST_COST / (np.abs(distance).max() or 1)
    constraints = _first_constraints(nodes, tail, head, symmetric)
    integral = False  # the linear relaxation is much faster, and often ends in a tour
    deadline_s = time.monotonic() + TIME_LIMIT_S
    while True:
        options = {"mip_rel_gap": 0, "time_limit": max(0, deadline_s - time.monotonic())}
        result = milp(
            cost, integrality=integral, bounds=(0, 1), constraints=constraints, options=options
        )
        if not result.success:
            raise NoResultError(f"no optimum was proven in {TIME_LIMIT_S} s: {result.message}")
        used = result.x > 1e-5
        chosen = csr_array((np.ones(used.sum()), (tail[used], head[used])), (nodes, nodes))
        subtours, subtour_of_node = connected_components(chosen, directed=False)
        if subtours > 1:  # a set of k nodes may have only k - 1 links within it
            has_node = subtour_of_node == np.arange(subtours)[:, None]
            has_link = csr_array(has_node[:, tail] & has_node[:, head], dtype=float)
            constraints.append(LinearConstraint(has_link, ub=has_node.sum(1) - 1))
        elif used.sum() == nodes:
            order = depth_first_order(chosen, 0, directed=not symmetric, return_predecessors=False)
            return order.astype(np.int64)
        else:  # the solution is connected, but uses fractions of links
            integral = True


def _first_constraints(
    nodes: int, tail: Integers, head: Integers, symmetric: bool
) -> "list[LinearConstraint]":
    """Each node has two links. If links are directed, one leaves it and one enters it."""
    from scipy.optimize import LinearConstraint
    from scipy.sparse import csr_array, vstack

    link = np.arange(len(tail))
    ones = np.ones(len(link))
    leaves = csr_array((ones, (tail, link)), (nodes, len(link)))
    enters = csr_array((ones, (head, link)), (nodes, len(link)))
    if symmetric:
        return [LinearConstraint(leaves + enters, 2, 2)]
    # Subtours of two nodes are so common that all are forbidden from the start.
    pair_key = np.minimum(tail, head) * nodes + np.maximum(tail, head)
    _, pair = np.unique(pair_key, return_inverse=True)
    one_way_only = LinearConstraint(csr_array((ones, (pair, link))), ub=1)
    return [LinearConstraint(vstack([leaves, enters]), 1, 1), one_way_only]
