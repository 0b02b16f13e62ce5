"""Greedy, sampling and beam decoding. Each takes some links, and then asks the network again."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers
from matching.networks.matrix.links import Links, list_links
from matching.networks.matrix.pointing import point
from matching.solvers import Solver

Scorer = Callable[[Links], Floats]

SHARE_PER_LOOK = 0.5  # of the links still to be taken; the surest go first
SAMPLES, BEAM_WIDTH = 16, 4
LINKS_PER_PART = 30_000  # which bounds the memory of a large batch


def in_parts(solve: Solver, matrices: CostMatrices) -> Integers:
    count = 1 + np.isfinite(matrices.cost).sum() // LINKS_PER_PART
    parts = np.array_split(np.arange(len(matrices)), max(1, min(count, len(matrices))))
    return np.concatenate([solve(matrices[part]) for part in parts])


def without(matrices: CostMatrices, column_of: Integers) -> CostMatrices:
    """What is left to decide once these rows have their columns."""
    cost = matrices.cost.copy()
    instance, row = np.nonzero(column_of != UNASSIGNED)
    cost[instance, row, :] = cost[instance, :, column_of[instance, row]] = np.inf
    return replace(matrices, cost=cost)


def greedy(score: Scorer, matrices: CostMatrices) -> Integers:
    column_of = np.full(matrices.cost.shape[:2], UNASSIGNED)
    while len((links := list_links(matrices)).row):
        taken = point(links, score(links), SHARE_PER_LOOK)
        column_of, matrices = np.maximum(column_of, taken), without(matrices, taken)
    return column_of


def sampling(score: Scorer, matrices: CostMatrices) -> Integers:
    """The best of the greedy plan and several drawn ones. The draws are always the same."""
    rng = np.random.default_rng(0)

    def noisy(links: Links) -> Floats:
        return score(links) + rng.gumbel(size=len(links.row))

    plans = [greedy(score, matrices), *(greedy(noisy, matrices) for _ in range(SAMPLES - 1))]
    return _best(matrices, np.stack(plans, axis=1))


def beam(score: Scorer, matrices: CostMatrices) -> Integers:
    """Settle the surest column next, and keep the likeliest few ways to have done so.

    Branching on a column, not on all links, keeps the beam from filling with one plan in
    several orders.
    """
    batch, rows, columns = matrices.cost.shape
    copies = matrices[np.arange(batch).repeat(BEAM_WIDTH)]
    plans = np.full((batch * BEAM_WIDTH, rows), UNASSIGNED)
    likelihood = np.tile(np.where(np.arange(BEAM_WIDTH), -1e9, 0.0), batch)
    while len((links := list_links(without(copies, plans))).row):
        grid = np.full((len(plans), rows, columns), -1e12)
        grid.reshape(-1, columns)[links.row, links.column % columns] = (
            score(links) - 1e6 * links.is_slot
        )
        column = grid.max(axis=1).argmax(axis=1)
        options = grid[np.arange(len(plans)), :, column]
        is_open = options > -1e12
        chances = log_softmax(options, axis=1)
        chances[~is_open.any(axis=1)] = np.where(np.arange(rows), -np.inf, 0)  # it is complete
        children = (likelihood[:, None] + np.where(chances < -1e9, -np.inf, chances)).reshape(
            batch, -1
        )
        kept = np.argsort(-children, axis=1, kind="stable")[:, :BEAM_WIDTH]
        likelihood = np.take_along_axis(children, kept, axis=1).ravel()
        parent, row = np.divmod(
            (kept + children.shape[1] * np.arange(batch)[:, None]).ravel(), rows
        )
        plans, grows = plans[parent], is_open[parent, row]
        plans[grows, row[grows]] = column[parent[grows]]
    candidates = greedy(score, matrices)[:, None], plans.reshape(batch, BEAM_WIDTH, rows)
    return _best(matrices, np.concatenate(candidates, axis=1))


def _best(matrices: CostMatrices, plans: Integers) -> Integers:
    """From (instance, candidate, row), each instance's best candidate by the order of the goals."""
    batch = len(matrices)
    instance, row = np.nonzero(plans != UNASSIGNED)[::2]
    taken, cost = plans != UNASSIGNED, np.zeros(plans.shape)
    cost[taken] = matrices.cost[instance, row, plans[taken]]
    served = (taken & (plans < matrices.request_columns)).sum(axis=2)
    best = np.lexsort((cost.sum(axis=2), -taken.sum(axis=2), -served))[:, 0]
    return plans[np.arange(batch), best]


DECODERS = {"greedy": greedy, "sampling": sampling, "beam": beam}
