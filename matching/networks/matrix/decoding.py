"""Build plans from the network's scores: greedily, by sampling, or by beam search.

Each of them takes some links, and then has the network score what is left.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers
from matching.networks.matrix.links import Links, list_links
from matching.networks.matrix.pointing import SLOT_PENALTY, take_best_links
from matching.solvers import Solver

Scorer = Callable[[Links], Floats]

SHARE_PER_PASS = 0.5  # after each pass of the network, this share of its plan is made final
SAMPLES = 16
BEAM_WIDTH = 4
LINKS_PER_PART = 30_000  # a large batch is solved in parts of this size, to bound its memory

# Beam search uses finite stand-ins for -inf, because a softmax of nothing but -inf is NaN.
NO_LINK = -1e12  # the score of a cell that is forbidden or no longer open
UNLIKELY = -1e9  # a log-probability that is above NO_LINK, and far below any real one


def solve_in_parts(solve: Solver, matrices: CostMatrices) -> Integers:
    count = 1 + np.isfinite(matrices.cost).sum() // LINKS_PER_PART
    parts = np.array_split(np.arange(len(matrices)), max(1, min(count, len(matrices))))
    return np.concatenate([solve(matrices[part]) for part in parts])


def remaining(matrices: CostMatrices, column_of: Integers) -> CostMatrices:
    """The matrices with every pair forbidden that shares a row or a column with these pairs."""
    cost = matrices.cost.copy()
    instance, row = np.nonzero(column_of != UNASSIGNED)
    cost[instance, row, :] = cost[instance, :, column_of[instance, row]] = np.inf
    return replace(matrices, cost=cost)


def greedy(score: Scorer, matrices: CostMatrices) -> Integers:
    """Take the links that the network is surest of, and score the rest anew, until none is open."""
    column_of = np.full(matrices.cost.shape[:2], UNASSIGNED)
    while True:
        links = list_links(matrices)
        if not len(links.row):
            return column_of
        taken = take_best_links(links, score(links), SHARE_PER_PASS)
        column_of = np.maximum(column_of, taken)
        matrices = remaining(matrices, taken)


def sampling(score: Scorer, matrices: CostMatrices) -> Integers:
    """The best of the greedy plan and several sampled ones, which come from a fixed seed."""
    rng = np.random.default_rng(0)

    def noisy(links: Links) -> Floats:
        return score(links) + rng.gumbel(size=len(links.row))

    plans = [greedy(score, matrices), *(greedy(noisy, matrices) for _ in range(SAMPLES - 1))]
    return _best_candidates(matrices, np.stack(plans, axis=1))


def beam(score: Scorer, matrices: CostMatrices) -> Integers:
    """The best of the greedy plan and those that a beam search ends with.

    At each step, every partial plan in the beam picks the column of its best link, and branches
    on the row that gets it. The likeliest few branches of each instance are kept. Branching on
    one column, and not on all links, keeps the beam from filling with one plan in several orders.
    """
    batch, rows, _ = matrices.cost.shape
    copies = matrices[np.arange(batch).repeat(BEAM_WIDTH)]
    plans = np.full((batch * BEAM_WIDTH, rows), UNASSIGNED)
    # The beam's plans all start empty, so only the first of each instance counts.
    log_probability = np.full(len(plans), UNLIKELY)
    log_probability[::BEAM_WIDTH] = 0.0
    while True:
        links = list_links(remaining(copies, plans))
        if not len(links.row):
            break
        column, row_scores = _surest_columns(links, score(links))
        children = (log_probability[:, None] + _branch_log_probabilities(row_scores)).reshape(
            batch, BEAM_WIDTH * rows
        )
        kept = np.argsort(-children, axis=1, kind="stable")[:, :BEAM_WIDTH]
        log_probability = np.take_along_axis(children, kept, axis=1).ravel()
        kept_in_batch = kept + BEAM_WIDTH * rows * np.arange(batch)[:, None]
        parent, row = np.divmod(kept_in_batch.ravel(), rows)
        plans = plans[parent]
        grows = row_scores[parent, row] > NO_LINK
        plans[grows, row[grows]] = column[parent[grows]]
    candidates = greedy(score, matrices)[:, None], plans.reshape(batch, BEAM_WIDTH, rows)
    return _best_candidates(matrices, np.concatenate(candidates, axis=1))


def _surest_columns(links: Links, scores: Floats) -> tuple[Integers, Floats]:
    """For each matrix, the column of its best link, and every row's score in that column."""
    batch, _, columns = links.shape
    grid = np.full(links.shape, NO_LINK)
    by_row = grid.reshape(-1, columns)
    by_row[links.row, links.column % columns] = scores - SLOT_PENALTY * links.is_slot
    column = grid.max(axis=1).argmax(axis=1)
    return column, grid[np.arange(batch), :, column]


def _branch_log_probabilities(row_scores: Floats) -> Floats:
    """By plan and row, the log-probability that the row gets the column that the plan picked."""
    log_probability = log_softmax(row_scores, axis=1)
    log_probability[log_probability < UNLIKELY] = -np.inf
    # A complete plan has no link left. It has one branch, which leaves it as it is.
    is_complete = ~(row_scores > NO_LINK).any(axis=1)
    log_probability[is_complete] = -np.inf
    log_probability[is_complete, 0] = 0.0
    return log_probability


def _best_candidates(matrices: CostMatrices, plans: Integers) -> Integers:
    """Each instance's best plan by the three goals. `plans` is (instance, candidate, row)."""
    batch = len(matrices)
    taken = plans != UNASSIGNED
    instance, _, row = np.nonzero(taken)
    cost = np.zeros(plans.shape)
    cost[taken] = matrices.cost[instance, row, plans[taken]]
    served = (taken & (plans < matrices.request_columns)).sum(axis=2)
    best = np.lexsort((cost.sum(axis=2), -taken.sum(axis=2), -served))[:, 0]
    return plans[np.arange(batch), best]


DECODERS = {"greedy": greedy, "sampling": sampling, "beam": beam}
