"""The few links of each graph that are worth scoring, and the features that the network reads.

A link runs from its *tail* to its *head*. Its features are:

- 0: its cost;
- 1: its cost, less that of the opposite link;
- 2, 4 and 6: its cost, less that of the cheapest, second and fifth link that leaves its tail;
- 3, 5 and 7: the same for the links that enter its head.

All are divided by a typical difference between links, so the unit of distance does not matter.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from matching.instances import Floats, Integers
from sim.tours.baselines.moves import nearest_nodes

NEAREST = (
    5  # the cheapest links that leave each node, and enter it, are listed with their opposites
)
FEATURES = 8


class TourLinks(NamedTuple):
    """The links of a batch, sorted by their tails. Nodes are numbered on from graph to graph."""

    features: np.ndarray  # (link, feature)
    tail: Integers
    head: Integers
    opposite: Integers  # the link that runs the other way
    first: Integers  # [node]: its first leaving link; one more entry ends the last node's


@kernel
def list_links(distances: Floats) -> TourLinks:
    batch, nodes, _ = distances.shape
    count = min(NEAREST, nodes - 1)
    most_links = batch * nodes * min(4 * count, nodes - 1)
    links = TourLinks(
        np.empty((most_links, FEATURES), np.float32),
        np.empty(most_links, np.int64),
        np.empty(most_links, np.int64),
        np.empty(most_links, np.int64),
        np.zeros(batch * nodes + 1, np.int64),
    )
    for index, distance in enumerate(distances):
        _add_graph(links, index * nodes, distance, count)
    used = links.first[-1]
    return TourLinks(
        links.features[:used],
        links.tail[:used],
        links.head[:used],
        links.opposite[:used],
        links.first,
    )


@kernel
def _add_graph(links: TourLinks, base: int, distance: Floats, count: int) -> None:
    """Append the links of one graph, whose node 0 has the number `base` in the batch."""
    nodes = len(distance)
    nearest_heads = nearest_nodes(distance, count)
    nearest_tails = nearest_nodes(distance.T, count)
    is_listed = np.zeros((nodes, nodes), np.bool_)
    spread = 0.0
    for node in range(nodes):
        spread += distance[node, nearest_heads[node, -1]] - distance[node, nearest_heads[node, 0]]
        for rank in range(count):
            for other in (nearest_heads[node, rank], nearest_tails[node, rank]):
                is_listed[node, other] = is_listed[other, node] = True
    scale = nodes / spread if spread > 0 else 1.0

    link = links.first[base]
    for tail in range(nodes):
        for head in range(nodes):
            if is_listed[tail, head]:
                links.tail[link], links.head[link] = base + tail, base + head
                cost = distance[tail, head]
                features = links.features[link]
                features[0] = _squash(cost * scale)
                features[1] = _squash((cost - distance[head, tail]) * scale)
                for pair, rank in enumerate((0, min(1, count - 1), count - 1)):
                    leaving = distance[tail, nearest_heads[tail, rank]]
                    entering = distance[nearest_tails[head, rank], head]
                    features[2 + 2 * pair] = _squash((cost - leaving) * scale)
                    features[3 + 2 * pair] = _squash((cost - entering) * scale)
                link += 1
        links.first[base + tail + 1] = link

    # Links are sorted by tail and then head, and each has an opposite. So the k-th link that enters
    # a node is the opposite of the k-th that leaves it.
    next_leaving = links.first[base : base + nodes].copy()
    for each in range(links.first[base], link):
        links.opposite[each] = next_leaving[links.head[each] - base]
        next_leaving[links.head[each] - base] += 1


@kernel(allocates=False, forceinline=True)
def _squash(value: float) -> float:
    """Limit a feature softly: it is nearly unchanged up to 1, and never goes beyond 6."""
    return value / (1 + abs(value) / 6)
