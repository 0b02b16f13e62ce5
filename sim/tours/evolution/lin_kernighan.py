"""Chained Lin-Kernighan, with Or-opt and don't-look bits.

Without one edge the tour is a path, from a loose head to an anchor. Every step of a move reverses
the path's first few nodes. A move is tried on the list of those counts alone, and the tour is
touched only if it gains.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Floats, Integers
from sim.tours.evolution.candidates import Candidates
from sim.tours.evolution.costs import Costs, between, is_fixed

BREADTH = (3, 2)  # of the first steps; later ones try their best edge alone
DEPTH = 6
LONGEST_STRETCH = 50
JOURNAL = 4096
AWAKE, OLDEST, WRITTEN = range(3)


class Chain(NamedTuple):
    """A tour under change."""

    order: Integers
    place: Integers  # of each node in `order`
    queue: Integers  # a ring of the nodes whose edges have changed
    is_awake: np.ndarray
    journal: Integers  # the start and size of each reversal since the last kick
    counts: Integers  # of AWAKE nodes, the OLDEST one's place, and the reversals WRITTEN
    flips: Integers  # for each step of the move on trial, how many nodes it reverses
    heads: Integers  # before each step
    gains: Floats  # before each step, with the path left open
    tried: Integers  # at each step, as a bit for each candidate
    tries: Integers


def new_chain(order: Integers, rng: np.random.Generator) -> Chain:
    def steps() -> Integers:
        return np.zeros(DEPTH + 1, np.int64)

    nodes = len(order)
    return Chain(
        order=order.copy(),
        place=order.argsort(),
        queue=rng.permutation(nodes),
        is_awake=np.ones(nodes, np.bool_),
        journal=np.empty((JOURNAL, 2), np.int64),
        counts=np.array([nodes, 0, 0]),
        flips=steps(),
        heads=steps(),
        gains=np.zeros(DEPTH + 1),
        tried=steps(),
        tries=steps(),
    )


@kernel(allocates=False)
def improve(costs: Costs, near: Candidates, chain: Chain, kicks: int, seed: int) -> float:
    """Kick and mend the tour, and undo whatever loses. Returns the length saved.

    With no kicks, only look at some of the nodes that are awake.
    """
    np.random.seed(seed)
    saved, counts, nodes = 0.0, chain.counts, len(chain.order)
    for _ in range(max(kicks, 1)):
        counts[WRITTEN] = 0
        gain = _double_bridge(costs, chain) if kicks else 0.0
        while counts[AWAKE] and counts[WRITTEN] < JOURNAL - DEPTH:
            anchor = chain.queue[counts[OLDEST]]
            counts[AWAKE], counts[OLDEST] = counts[AWAKE] - 1, _wrap(counts[OLDEST] + 1, nodes)
            chain.is_awake[anchor] = False
            gain += _move(costs, near, chain, anchor)
        if gain >= 0:
            saved += gain
            continue
        for entry in range(counts[WRITTEN] - 1, -1, -1):
            _reverse(chain.order, chain.place, chain.journal[entry, 0], chain.journal[entry, 1])
    return saved


@inner_kernel
def _move(costs: Costs, near: Candidates, chain: Chain, anchor: int) -> float:
    for way in range(-1, 2, 2):
        head = _node_at(chain, chain.place[anchor], way, 0)
        if is_fixed(costs, anchor, head):
            continue
        chain.heads[0], chain.gains[0] = head, between(costs, anchor, head)
        gain, steps = _lin_kernighan(costs, near, chain, anchor, way)
        if not steps:
            gain, steps = _or_opt(costs, near, chain, anchor, way)
        if steps:
            _make(chain, anchor, way, steps)
            return gain
    return 0.0


@inner_kernel
def _lin_kernighan(
    costs: Costs, near: Candidates, chain: Chain, anchor: int, way: int
) -> tuple[float, int]:
    """The gain of the first sequence of 2-opt steps that has any, and its steps in `flips`."""
    base, flips, nodes = chain.place[anchor], chain.flips, len(chain.order)
    best_gain, best_steps, step = costs.least_gain, 0, 0
    chain.tried[0] = chain.tries[0] = 0
    while step >= 0:
        head, chosen, most, flip, new_head = chain.heads[step], -1, -np.inf, 0, 0
        breadth = BREADTH[step] if step < len(BREADTH) else int(step < DEPTH)
        for rank in range(near.node.shape[1] if chain.tries[step] < breadth else 0):
            other, opened = near.node[head, rank], chain.gains[step] - near.cost[head, rank]
            if opened <= best_gain:
                break
            if chain.tried[step] >> rank & 1:
                continue
            index = at_first = _index_of(chain, base, way, other)
            for earlier in range(step):
                index = flips[earlier] - 1 - index if index < flips[earlier] else index
            before = index - 1
            for earlier in range(step - 1, -1, -1):
                before = flips[earlier] - 1 - before if before < flips[earlier] else before
            if index < 2 or index == nodes - 1 or abs(before - at_first) != 1:
                continue  # only the tour's own edges are dropped
            loosened = _node_at(chain, base, way, before)
            gain = opened + between(costs, other, loosened)
            if gain > most and not is_fixed(costs, other, loosened):
                chosen, most, flip, new_head = rank, gain, index, loosened
        if chosen < 0:
            if best_steps:
                break
            step -= 1
            continue
        chain.tried[step] |= 1 << chosen
        chain.tries[step] += 1
        flips[step], step = flip, step + 1
        chain.heads[step], chain.gains[step] = new_head, most
        chain.tried[step] = chain.tries[step] = 0
        closed = most - between(costs, new_head, anchor)
        if closed > best_gain:
            best_gain, best_steps = closed, step
    return best_gain, best_steps


@inner_kernel
def _or_opt(
    costs: Costs, near: Candidates, chain: Chain, anchor: int, way: int
) -> tuple[float, int]:
    """Close the path's first nodes into a loop, and open that elsewhere."""
    base, head, flips = chain.place[anchor], chain.heads[0], chain.flips
    for rank in range(near.node.shape[1]):
        last, opened = near.node[head, rank], chain.gains[0] - near.cost[head, rank]
        if opened <= 0:
            break
        size = _index_of(chain, base, way, last) + 1
        if size < 3 or last == anchor:
            continue
        rest = _node_at(chain, base, way, size)
        if is_fixed(costs, last, rest):
            continue
        opened += between(costs, last, rest)
        for second in range(near.node.shape[1]):
            entry, entered = near.node[rest, second], opened - near.cost[rest, second]
            if entered <= 0:
                break
            index = _index_of(chain, base, way, entry)
            for side in range(-1, 2, 2):
                if index >= size or not 0 <= index + side < size:
                    continue
                new_head = _node_at(chain, base, way, index + side)
                gain = entered + between(costs, entry, new_head) - between(costs, new_head, anchor)
                if gain <= costs.least_gain or is_fixed(costs, entry, new_head):
                    continue
                if side > 0:
                    flips[0], flips[1], flips[2] = index + 1, size, size - index - 1
                    return gain, 3
                flips[0], flips[1], flips[2], flips[3] = size, size - index, size, index
                return gain, 4
    return 0.0, 0


@inner_kernel
def _double_bridge(costs: Costs, chain: Chain) -> float:
    """Put three short stretches that follow each other in the opposite order. Returns the gain."""
    nodes, cuts, gain = len(chain.order), chain.heads, 0.0
    base, longest = int(np.random.random() * nodes), min(LONGEST_STRETCH, nodes // 3)
    for cut in range(4):
        index = cuts[cut - 1] + 1 + int(np.random.random() * longest) if cut else 0
        while index < nodes:
            last, first = _node_at(chain, base, 1, index - 1), _node_at(chain, base, 1, index)
            if not is_fixed(costs, last, first):
                gain += between(costs, last, first)
                break
            index += 1
        if index >= nodes:
            return 0.0
        cuts[cut] = index
    for cut in range(4):
        last, first = (
            _node_at(chain, base, 1, cuts[cut] - 1),
            _node_at(chain, base, 1, cuts[cut ^ 2]),
        )
        gain -= between(costs, last, first)
        _wake(chain, last)
        _wake(chain, first)
    for cut in range(3):
        _write_reversal(chain, base + 1 + cuts[cut], cuts[cut + 1] - cuts[cut])
    _write_reversal(chain, base + 1 + cuts[0], cuts[3] - cuts[0])
    return gain


@inner_kernel
def _make(chain: Chain, anchor: int, way: int, steps: int) -> None:
    nodes = len(chain.order)
    _wake(chain, anchor)
    for step in range(steps):
        base, size = chain.place[anchor], chain.flips[step]
        for index in (0, size - 1, size):
            _wake(chain, _node_at(chain, base, way, index))
        start = base + 1 if way > 0 else base - size + nodes
        if 2 * size > nodes:  # reversing the rest gives the same tour, the other way round
            start, size, way = start + size, nodes - size, -way
        _write_reversal(chain, start, size)


@inner_kernel
def _write_reversal(chain: Chain, start: int, size: int) -> None:
    entry, start = chain.counts[WRITTEN], start % len(chain.order)
    chain.journal[entry, 0], chain.journal[entry, 1], chain.counts[WRITTEN] = start, size, entry + 1
    _reverse(chain.order, chain.place, start, size)


@kernel(allocates=False)
def _reverse(order: Integers, place: Integers, low: int, size: int) -> None:
    nodes = len(order)
    high = _wrap(low + size - 1, nodes)
    for _ in range(size // 2):
        a, b = order[high], order[low]
        order[low], order[high], place[a], place[b] = a, b, low, high
        low, high = (low + 1 if low + 1 < nodes else 0), (high - 1 if high else nodes - 1)


@inner_kernel
def _node_at(chain: Chain, base: int, way: int, index: int) -> int:
    """On the path whose anchor is at the place `base`. Its head has the index 0."""
    return chain.order[_wrap(base + way * (index + 1), len(chain.order))]


@inner_kernel
def _index_of(chain: Chain, base: int, way: int, node: int) -> int:
    return _wrap(way * (chain.place[node] - base) - 1, len(chain.order))


@inner_kernel
def _wrap(place: int, nodes: int) -> int:
    return place + nodes if place < 0 else place - nodes if place >= nodes else place


@inner_kernel
def _wake(chain: Chain, node: int) -> None:
    if not chain.is_awake[node]:
        chain.is_awake[node] = True
        chain.queue[_wrap(chain.counts[OLDEST] + chain.counts[AWAKE], len(chain.order))] = node
        chain.counts[AWAKE] += 1
