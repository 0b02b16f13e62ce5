"""The few links of each graph that are worth scoring, and what the network reads of them."""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from matching.instances import Floats, Integers
from sim.tours.baselines.moves import nearest_nodes

NEAREST = 5  # leaving each node and entering it; the opposite links are listed as well
FEATURES = 8


class TourLinks(NamedTuple):
    """Nodes are numbered through the batch, and links are sorted by their tails."""

    features: np.ndarray
    tail: Integers
    head: Integers
    opposite: Integers  # the link that runs the other way
    first: Integers  # [node]: its first leaving link; one more entry ends the last node's


@kernel
def list_links(distances: Floats) -> TourLinks:
    batch, nodes, _ = distances.shape
    count = min(NEAREST, nodes - 1)
    most = batch * nodes * min(4 * count, nodes - 1)
    links = TourLinks(
        np.empty((most, FEATURES), np.float32),
        np.empty(most, np.int64),
        np.empty(most, np.int64),
        np.empty(most, np.int64),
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
    nodes = len(distance)
    onward, inward = nearest_nodes(distance, count), nearest_nodes(distance.T, count)
    listed, spread = np.zeros((nodes, nodes), np.bool_), 0.0
    for node in range(nodes):
        spread += distance[node, onward[node, -1]] - distance[node, onward[node, 0]]
        for rank in range(count):
            for other in (onward[node, rank], inward[node, rank]):
                listed[node, other] = listed[other, node] = True
    per_unit = nodes / spread if spread > 0 else 1.0  # so that no feature has a unit
    link = links.first[base]
    for tail in range(nodes):
        for head in range(nodes):
            if listed[tail, head]:
                links.tail[link], links.head[link] = base + tail, base + head
                cost, back = distance[tail, head], distance[head, tail]
                features = links.features[link]
                features[0], features[1] = (
                    _squash(cost * per_unit),
                    _squash((cost - back) * per_unit),
                )
                for slot, rank in enumerate((0, min(1, count - 1), count - 1)):
                    leaving, entering = (
                        distance[tail, onward[tail, rank]],
                        distance[inward[head, rank], head],
                    )
                    features[2 + 2 * slot] = _squash((cost - leaving) * per_unit)
                    features[3 + 2 * slot] = _squash((cost - entering) * per_unit)
                link += 1
        links.first[base + tail + 1] = link
    unpaired = links.first[base : base + nodes].copy()
    for each in range(links.first[base], link):
        links.opposite[each] = unpaired[links.head[each] - base]
        unpaired[links.head[each] - base] += 1


@kernel(allocates=False, forceinline=True)
def _squash(value: float) -> float:
    """Nearly unchanged up to 1, and never beyond 6."""
    return value / (1 + abs(value) / 6)
