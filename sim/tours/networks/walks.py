"""Turn link scores into tours: from a start, always take the best link to an unvisited node."""

import numpy as np

from data.compiled import kernel
from matching.instances import Floats, Integers
from sim.tours.networks.links import TourLinks

SCORE_LIMIT = 30.0
WEAR = 0.25  # off the score of each link that a walk takes, so that later walks try others
LINEAR_LOSS = 0.02  # of the shortest sample; beyond it a loss grows only as a logarithm


@kernel
def shortest_walks(distances: Floats, links: TourLinks, scores: Floats, starts: int) -> Integers:
    """For each graph, the shortest of the walks from its first `starts` nodes.

    With several starts, each is also walked against the links, and each tour is tried both ways.
    """
    batch, nodes, _ = distances.shape
    tours, tour = np.empty((batch, nodes), np.int64), np.empty(nodes, np.int64)
    toll, against = np.empty(nodes), scores[links.opposite]
    scores = scores.copy()
    for index, distance in enumerate(distances):
        shortest = np.inf
        for attempt in range(2 * min(starts, nodes) if starts > 1 else 1):
            tour[0] = attempt // 2
            _walk(distance, links, index * nodes, against if attempt % 2 else scores, tour, toll)
            forwards, backwards = _lengths(distance, tour)
            if forwards < shortest:
                shortest, tours[index] = forwards, tour
            if backwards < shortest and starts > 1:
                shortest, tours[index] = backwards, tour[::-1]
    return tours


@kernel(allocates=False)
def _walk(
    distance: Floats, links: TourLinks, base: int, scores: Floats, tour: Integers, toll: Floats
) -> None:
    """Fill `tour` from its first node. Where no listed link is open, go to the nearest node."""
    toll[:] = 0.0
    for step in range(1, len(tour)):
        here, taken, best_score = tour[step - 1], np.intp(-1), -np.inf
        toll[here] = np.inf  # a sum is faster than a test that cannot be predicted
        for link in range(
            np.uintp(links.first[base + here]), np.uintp(links.first[base + here + 1])
        ):
            score = scores[link] - toll[np.uintp(links.head[link] - base)]
            taken, best_score = (
                np.intp(link) if score > best_score else taken,
                max(score, best_score),
            )
        if taken >= 0:
            tour[step] = links.head[taken] - base
            scores[taken] -= WEAR
            continue
        for node in range(len(tour)):
            if -distance[here, node] - toll[node] > best_score:
                tour[step], best_score = node, -distance[here, node]


@kernel(allocates=False)
def _lengths(distance: Floats, tour: Integers) -> tuple[float, float]:
    forwards = backwards = 0.0
    for step in range(len(tour)):
        forwards += distance[tour[step - 1], tour[step]]
        backwards += distance[tour[step], tour[step - 1]]
    return forwards, backwards


@kernel
def policy_gradient(distances: Floats, links: TourLinks, scores: Floats, noise: Floats) -> Floats:
    """The gradient of the expected loss by each score, from one walk for each row of Gumbel noise.

    The walks of a graph start at different nodes, and share their mean as the baseline.
    """
    samples, nodes = len(noise), distances.shape[1]
    gradient, noisy = np.zeros(len(scores)), scores + noise
    weights = np.exp(np.clip(scores, -SCORE_LIMIT, SCORE_LIMIT))
    tours, toll = np.empty((samples, nodes), np.int64), np.empty(nodes)
    lengths = np.empty(samples)
    for index, distance in enumerate(distances):
        for sample, tour in enumerate(tours):
            tour[0] = sample % nodes
            _walk(distance, links, index * nodes, noisy[sample], tour, toll)
            lengths[sample] = min(_lengths(distance, tour))
        losses = np.arcsinh((lengths / lengths.min() - 1) / LINEAR_LOSS)
        for sample, advantage in enumerate((losses - losses.mean()) / samples):
            _add_score_gradient(links, index * nodes, weights, tours[sample], advantage, gradient)
    return gradient


@kernel
def _add_score_gradient(
    links: TourLinks, base: int, weights: Floats, tour: Integers, advantage: float, gradient: Floats
) -> None:
    """For each link that was open: 1 if it was taken, less its softmax share."""
    visit = np.argsort(tour)
    for step, here in enumerate(tour):
        leaving, total = range(links.first[base + here], links.first[base + here + 1]), 0.0
        for link in leaving:
            total += weights[link] * (visit[links.head[link] - base] > step)
        for link in leaving:
            later = visit[links.head[link] - base] - step
            if later > 0:
                gradient[link] += advantage * ((later == 1) - weights[link] / total)
