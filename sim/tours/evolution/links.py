"""Tours and parts of tours as links, and disjoint sets that say which parts are joined.

A tour's `order` lists its nodes as they are visited. Its `links` are an array of shape (node, 2)
with the two neighbours of each node, in no particular direction. An edge can be exchanged in links
without reversing a part of the tour.
"""

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Integers

NO_NODE = -1  # in place of a neighbour that a node does not have


def links_of(order: Integers) -> Integers:
    links: np.ndarray = np.empty((len(order), 2), np.int32)
    links[order, 0] = np.roll(order, 1)
    links[order, 1] = np.roll(order, -1)
    return links


@kernel(allocates=False)
def write_order(links: Integers, order: Integers) -> None:
    """Fill `order` with the tour that the links make, from node 0."""
    previous, node = links[0, 0], 0
    for place in range(len(order)):
        order[place] = node
        previous, node = node, next_node(links, previous, node)


@inner_kernel
def next_node(links: Integers, previous: int, node: int) -> int:
    """The neighbour of `node` that is not `previous`."""
    return links[node, 1] if links[node, 0] == previous else links[node, 0]


@inner_kernel
def has_edge(links: Integers, a: int, b: int) -> bool:
    return (links[a, 0] == b) | (links[a, 1] == b)


@inner_kernel
def replace_neighbour(links: Integers, node: int, old: int, new: int) -> None:
    """Give `node` the neighbour `new` in place of `old`. The other end is left as it is."""
    links[node, int(links[node, 0] != old)] = new


@inner_kernel
def add_edge(links: Integers, a: int, b: int) -> None:
    """Both nodes must have room for a neighbour. A node's first neighbour goes in column 0."""
    replace_neighbour(links, a, NO_NODE, b)
    replace_neighbour(links, b, NO_NODE, a)


@inner_kernel
def copy_links(source: Integers, target: Integers) -> None:
    for node in range(len(source)):
        target[node, 0], target[node, 1] = source[node, 0], source[node, 1]


@inner_kernel
def find_root(parent: Integers, member: int) -> int:
    """The member that stands for this one's disjoint set (union-find, with path halving)."""
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member
