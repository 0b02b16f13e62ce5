"""Turn the link network's scores into tours, and find the policy gradient of those scores.

A *walk* is greedy decoding: from a first node, it always takes the link with the best score that
leads to an unvisited node. In the arguments below, `base` is the number that a graph's node 0 has
in the batch.
"""

import numpy as np

from data.compiled import kernel
from matching.instances import Floats, Integers
from sim.tours.networks.links import TourLinks

SCORE_LIMIT = 30.0  # so that a softmax cannot overflow
REUSE_PENALTY = 0.25  # taken off the score of each link of a walk, so that later walks try others
LINEAR_UP_TO = 0.02  # a sample's loss is its gap to the shortest up to here, and then logarithmic


@kernel
def shortest_walks(distances: Floats, links: TourLinks, scores: Floats, starts: int) -> Integers:
    """For each graph, the shortest of the walks from its first `starts` nodes.

    With several starts, each has a second walk, in which every link has its opposite's score. Each
    tour is then also measured backwards.
    """
    batch, nodes, _ = distances.shape
    tours = np.empty((batch, nodes), np.int64)
    tour = np.empty(nodes, np.int64)
    mask = np.empty(nodes)
    opposite_scores = scores[links.opposite]
    own_scores = scores.copy()
    walks = 2 * min(starts, nodes) if starts > 1 else 1
    for index, distance in enumerate(distances):
        shortest = np.inf
        for walk in range(walks):
            tour[0] = walk // 2
            walk_scores = opposite_scores if walk % 2 else own_scores
            _walk(distance, links, index * nodes, walk_scores, tour, mask)
            forwards, backwards = _lengths(distance, tour)
            if forwards < shortest:
                shortest = forwards
                tours[index] = tour
            if backwards < shortest and starts > 1:
                shortest = backwards
                tours[index] = tour[::-1]
    return tours


@kernel(allocates=False)
def _walk(
    distance: Floats, links: TourLinks, base: int, scores: Floats, tour: Integers, mask: Floats
) -> None:
    """Fill `tour` from its first node, and lower the `scores` of the links that it takes.

    If all of a node's listed links lead to visited nodes, the walk goes to the nearest other node.
    `mask` is a scratch array, in which a visited node has infinity. Subtracting that is faster than
    a branch that the processor cannot predict. Unsigned indices save a test for negative ones.
    """
    mask[:] = 0.0
    for step in range(1, len(tour)):
        here = tour[step - 1]
        mask[here] = np.inf
        first, end = np.uintp(links.first[base + here]), np.uintp(links.first[base + here + 1])
        taken = np.intp(-1)
        best_score = -np.inf
        for link in range(first, end):
            score = scores[link] - mask[np.uintp(links.head[link] - base)]
            taken = np.intp(link) if score > best_score else taken
            best_score = max(score, best_score)
        if taken >= 0:
            tour[step] = links.head[taken] - base
            scores[taken] -= REUSE_PENALTY
            continue
        for node in range(len(tour)):
            if -distance[here, node] - mask[node] > best_score:
                tour[step] = node
                best_score = -distance[here, node]


@kernel(allocates=False)
def _lengths(distance: Floats, tour: Integers) -> tuple[float, float]:
    """The tour's length forwards, and backwards."""
    forwards = backwards = 0.0
    for step in range(len(tour)):
        forwards += distance[tour[step - 1], tour[step]]
        backwards += distance[tour[step], tour[step - 1]]
    return forwards, backwards


@kernel
def policy_gradient(distances: Floats, links: TourLinks, scores: Floats, noise: Floats) -> Floats:
    """The REINFORCE estimate of the gradient of the expected loss, by each link's score.

    Each row of Gumbel `noise` turns a greedy walk into a sample from the softmax of the scores.
    The samples of a graph start at different nodes, and their mean loss is the baseline.
    """
    samples, nodes = len(noise), distances.shape[1]
    gradient = np.zeros(len(scores))
    noisy_scores = scores + noise
    weights = np.exp(np.clip(scores, -SCORE_LIMIT, SCORE_LIMIT))
    tours = np.empty((samples, nodes), np.int64)
    mask = np.empty(nodes)
    lengths = np.empty(samples)
    for index, distance in enumerate(distances):
        for sample, tour in enumerate(tours):
            tour[0] = sample % nodes
            _walk(distance, links, index * nodes, noisy_scores[sample], tour, mask)
            lengths[sample] = min(_lengths(distance, tour))
        losses = np.arcsinh((lengths / lengths.min() - 1) / LINEAR_UP_TO)
        for sample, advantage in enumerate((losses - losses.mean()) / samples):
            _add_score_gradient(links, index * nodes, weights, tours[sample], advantage, gradient)
    return gradient


@kernel
def _add_score_gradient(
    links: TourLinks, base: int, weights: Floats, tour: Integers, advantage: float, gradient: Floats
) -> None:
    """Add the gradient of one tour's log-probability, times its advantage.

    For each link that led to an unvisited node, that is 1 if it was taken, less its probability.
    """
    visit = np.argsort(tour)
    for step, here in enumerate(tour):
        leaving = range(links.first[base + here], links.first[base + here + 1])
        total = 0.0
        for link in leaving:
            total += weights[link] * (visit[links.head[link] - base] > step)
        for link in leaving:
            steps_later = visit[links.head[link] - base] - step
            if steps_later > 0:
                gradient[link] += advantage * ((steps_later == 1) - weights[link] / total)
