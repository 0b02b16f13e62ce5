"""The proven optimum: Dantzig, Fulkerson and Johnson's integer programme, solved by HiGHS."""

import time

import numpy as np

from data import InputError, NoResultError
from matching.instances import Floats, Integers
from sim.tours.graphs import Graphs

MAX_NODES = 200
TIME_LIMIT_S = 300
COST_RANGE = 1e7  # HiGHS's tolerances are absolute


def proven_optimum(graphs: Graphs) -> Integers:
    if graphs.nodes > MAX_NODES:
        raise InputError(f"an optimum is proven for up to {MAX_NODES} nodes, not {graphs.nodes:,}")
    if graphs.nodes < 3:
        return np.tile(np.arange(graphs.nodes), (len(graphs), 1))
    return np.stack([_optimum(distance) for distance in graphs.distance])


def _optimum(distance: Floats) -> Integers:
    """Forbid subtours as they appear. The relaxation alone often ends in a tour."""
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csr_array, vstack
    from scipy.sparse.csgraph import connected_components, depth_first_order

    nodes, symmetric = len(distance), bool((distance == distance.T).all())
    tail, head = np.triu_indices(nodes, 1) if symmetric else np.nonzero(~np.eye(nodes, dtype=bool))
    cost = distance[tail, head] * COST_RANGE / (np.abs(distance).max() or 1)
    link, ones = np.arange(len(cost)), np.ones(len(cost))
    leaves, enters = (csr_array((ones, (end, link)), (nodes, len(link))) for end in (tail, head))
    degrees, degree = (leaves + enters, 2) if symmetric else (vstack([leaves, enters]), 1)
    rules = [LinearConstraint(degrees, degree, degree)]
    if not symmetric:
        _, pair = np.unique(np.minimum(tail, head) * nodes + np.maximum(tail, head), False, True)
        rules.append(LinearConstraint(csr_array((ones, (pair, link))), ub=1))
    whole, deadline = False, time.monotonic() + TIME_LIMIT_S
    while True:
        options = {"mip_rel_gap": 0, "time_limit": max(0, deadline - time.monotonic())}
        result = milp(cost, integrality=whole, bounds=(0, 1), constraints=rules, options=options)
        if not result.success:
            raise NoResultError(f"no optimum was proven in {TIME_LIMIT_S} s: {result.message}")
        used = result.x > 1e-5
        support = csr_array((ones[used], (tail[used], head[used])), (nodes, nodes))
        parts, part = connected_components(support, directed=False)
        if parts > 1:
            inside = part == np.arange(parts)[:, None]
            within = csr_array(inside[:, tail] & inside[:, head], dtype=float)
            rules.append(LinearConstraint(within, ub=inside.sum(1) - 1))
        elif used.sum() == nodes:
            return depth_first_order(support, 0, not symmetric, False).astype(np.int64)
        else:
            whole = True
