"""Turn the links' scores into plans, and compute the policy gradient of doing so.

A plan takes the links in order of score, and skips any that is no longer open. A link is open while
both its row and its column are free.
"""

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers
from matching.networks.matrix.links import Links

SCORE_LIMIT = 30.0  # scores are clipped to this before `exp`
SLOT_PENALTY = 1e6  # taken off a slot's score, so that all requests are decided first

# Losses beyond this many units grow only as a logarithm, so that one missed request does not
# drown the small differences in the rest of the batch.
LINEAR_LOSS = 0.5
# What a plan loses for each request and each slot that it leaves out, in the units of `Links.cost`.
MISSED_REQUEST = 200.0
MISSED_SLOT = 100.0


@kernel
def take_best_links(links: Links, scores: Floats, share: float) -> Integers:
    """Each row's column, or UNASSIGNED, once the first `share` of each plan's links are taken."""
    batch, rows, columns = links.shape
    column_of = np.full(batch * rows, UNASSIGNED)
    for index in range(batch):
        taken = _take_in_order(links, index, scores[links.start[index] : links.start[index + 1]])
        for link in taken[: int(np.ceil(share * len(taken)))]:
            column_of[links.row[link]] = links.column[link] % columns
    return column_of.reshape(batch, rows)


@kernel
def _take_in_order(links: Links, index: int, scores: Floats) -> Integers:
    """The links of instance `index`'s plan, in the order in which they are taken.

    Requests come before slots. An optimal plan can always be built in that order.
    """
    _, rows, columns = links.shape
    first = links.start[index]
    order = np.argsort(SLOT_PENALTY * links.is_slot[first : first + len(scores)] - scores)
    row_free, column_free = np.ones(rows, np.bool_), np.ones(columns, np.bool_)
    taken = np.empty(rows, np.int64)
    count = 0
    for link in order + first:
        row, column = links.row[link] - index * rows, links.column[link] - index * columns
        if row_free[row] and column_free[column]:
            row_free[row] = column_free[column] = False
            taken[count] = link
            count += 1
    return taken[:count]


@kernel
def policy_gradient(links: Links, scores: Floats, noise: Floats) -> Floats:
    """Estimate the gradient of the expected loss by each link's score, with REINFORCE.

    Each row of `noise` has Gumbel noise for every link, and gives one sampled plan for each
    instance: sorting the noisy scores is the same as drawing each link from a softmax over those
    still open. The mean loss of an instance's samples is their baseline, so no critic is needed.
    """
    gradient = np.zeros(len(scores))
    samples = len(noise)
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
    """The gradient of the log-probability of sampling `plan`, by the scores of its instance.

    Each step of the plan is a softmax over the open links. So a link's gradient is 1 if it was
    taken, less its share of the softmax at each step up to the one that closed it. That share is
    its weight over the step's total weight, so one running sum of 1 / total serves all links.
    """
    _, rows, columns = links.shape
    first, last = links.start[index], links.start[index + 1]
    row = links.row[first:last] - index * rows
    column = links.column[first:last] - index * columns
    steps = len(plan)
    first_slot_step = steps - links.is_slot[plan].sum()
    row_closes = np.full(rows, steps)
    column_closes = np.full(columns, steps)
    row_closes[row[plan - first]] = column_closes[column[plan - first]] = np.arange(steps)
    closing_step = np.minimum(row_closes[row], column_closes[column])
    # A slot's link that closes while requests are still being taken is in no softmax.
    takes_part = ~links.is_slot[first:last] | (closing_step >= first_slot_step)
    weights = np.exp(np.clip(scores[first:last], -SCORE_LIMIT, SCORE_LIMIT)) * takes_part
    # `by_step` starts as the weight that each step closes, and ends as the running sum.
    by_step = np.bincount(closing_step, weights, steps)
    for phase in (by_step[:first_slot_step], by_step[first_slot_step:]):
        open_weight = np.cumsum(phase[::-1])[::-1]
        phase[:] = np.cumsum(1 / open_weight)
    gradient = -weights * by_step[closing_step]
    gradient[plan - first] += 1
    return gradient
