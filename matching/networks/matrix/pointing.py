"""Turn link scores into assignments. A link is open while its row and its column are free."""

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers
from matching.networks.matrix.links import Links

SCORE_LIMIT = 30.0

# Losses beyond this many units grow only as a logarithm, so that one missed request does not
# drown the small differences in the rest of the batch.
LINEAR_LOSS = 0.5
MISSED_REQUEST, MISSED_SLOT = 200.0, 100.0


@kernel
def point(links: Links, scores: Floats, share: float) -> Integers:
    """Each row's column, after taking the best open link again and again.

    It stops at `share` of the links that it could take.
    """
    batch, rows, columns = links.shape
    column_of = np.full(batch * rows, UNASSIGNED)
    for index in range(batch):
        taken = _take_in_order(links, index, scores[links.start[index] : links.start[index + 1]])
        for link in taken[: int(np.ceil(share * len(taken)))]:
            column_of[links.row[link]] = links.column[link] % columns
    return column_of.reshape(batch, rows)


@kernel
def _take_in_order(links: Links, index: int, scores: Floats) -> Integers:
    """Requests come before slots, which loses no optimum."""
    _, rows, columns = links.shape
    first = links.start[index]
    order = np.argsort(1e6 * links.is_slot[first : first + len(scores)] - scores)
    row_free, column_free = np.ones(rows, np.bool_), np.ones(columns, np.bool_)
    taken, count = np.empty(rows, np.int64), 0
    for link in order + first:
        row, column = links.row[link] - index * rows, links.column[link] - index * columns
        if row_free[row] and column_free[column]:
            row_free[row] = column_free[column] = False
            taken[count] = link
            count += 1
    return taken[:count]


@kernel
def policy_gradient(links: Links, scores: Floats, noise: Floats) -> Floats:
    """The gradient of the expected loss by each score, from one plan for each row of Gumbel noise.

    Sorting noisy scores draws each link from a softmax over those still open. The samples of an
    instance share their mean as the baseline, so no critic is needed.
    """
    gradient, samples = np.zeros(len(scores)), len(noise)
    for index in range(links.shape[0]):
        own = slice(links.start[index], links.start[index + 1])
        plans = [_take_in_order(links, index, scores[own] + each[own]) for each in noise]
        losses = np.array([_loss(links, plan) for plan in plans])
        losses = np.arcsinh((losses - losses.min()) / LINEAR_LOSS)
        for plan, advantage in zip(plans, losses - losses.mean()):  # noqa: B905
            if advantage:
                gradient[own] += (
                    advantage / samples * log_probability_gradient(links, index, scores, plan)
                )
    return gradient


@kernel
def _loss(links: Links, plan: Integers) -> float:
    slots = links.is_slot[plan].sum()
    return links.cost[plan].sum() - MISSED_SLOT * slots - MISSED_REQUEST * (len(plan) - slots)


@kernel
def log_probability_gradient(links: Links, index: int, scores: Floats, plan: Integers) -> Floats:
    """For each link: 1 if it was taken, less its softmax share at every step that it was open."""
    _, rows, columns = links.shape
    first, last = links.start[index], links.start[index + 1]
    row, column = links.row[first:last] - index * rows, links.column[first:last] - index * columns
    steps, slots_begin = len(plan), len(plan) - links.is_slot[plan].sum()
    row_closes, column_closes = np.full(rows, steps), np.full(columns, steps)
    row_closes[row[plan - first]] = column_closes[column[plan - first]] = np.arange(steps)
    closes = np.minimum(row_closes[row], column_closes[column])
    takes_part = ~links.is_slot[first:last] | (closes >= slots_begin)
    weights = np.exp(np.clip(scores[first:last], -SCORE_LIMIT, SCORE_LIMIT)) * takes_part
    exposure = np.bincount(closes, weights, steps)
    for phase in (exposure[:slots_begin], exposure[slots_begin:]):
        phase[:] = np.cumsum(1 / np.cumsum(phase[::-1])[::-1])
    gradient = -weights * exposure[closes]
    gradient[plan - first] += 1
    return gradient
