"""Chained Lin-Kernighan: shorten a tour to a local optimum, kick it, and shorten it again.

A move starts at a node called the *anchor*, by removing one of its two edges. What is left is a
path, from a loose *head* at index 0 to the anchor. One step of the move adds an edge from the head
to one of its candidates, and removes the edge just before that candidate. This is a 2-opt step: it
reverses, or *flips*, the path's first few nodes, and gives the path a new head. An edge from the
head back to the anchor closes the tour again.

A move is thus a short list of how many nodes each step flips. It is tried on that list alone, and
the tour itself is changed only if the move gains. Where Lin-Kernighan finds nothing, an Or-opt move
is tried, which is written as flips too.

Only the nodes whose edges have changed are *active*, and are tried as anchors. The literature calls
this "don't-look bits".

In the arguments below, `direction` is 1 if the head follows the anchor in the tour's order, and -1
if it comes before. `base` is the anchor's place in that order.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.instances import Floats, Integers
from sim.tours.evolution.candidates import Candidates
from sim.tours.evolution.costs import Costs, edge_cost, is_fixed

BREADTH = (3, 2)  # the edges that a move's first steps try; later steps try only their best
DEPTH = 6  # the most steps in a move
LONGEST_KICKED_SEGMENT = 50  # nodes
UNDO_LOG_SIZE = 4096  # reversals

# The entries of `WorkingTour.counters`. A kernel cannot assign to a named tuple's fields.
ACTIVE_NODES, QUEUE_FRONT, LOGGED_REVERSALS = range(3)


class WorkingTour(NamedTuple):
    """A tour that is being improved in place, with the state of the search on it."""

    order: Integers
    place: Integers  # of each node in `order`
    queue: Integers  # a circular buffer of the active nodes
    is_active: np.ndarray
    undo_log: Integers  # the start and the size of each reversal since the last kick
    counters: Integers

    # These have an entry for each step of the move that is being tried.
    flips: Integers  # how many nodes the step reverses
    heads: Integers  # the head before the step
    gains: Floats  # the length saved before the step, with the path left open
    tried_ranks: Integers  # a bit for each of the head's candidates that the step has tried
    tries: Integers  # how many those are


def working_tour(order: Integers, rng: np.random.Generator) -> WorkingTour:
    """At first all nodes are active, in a random order."""
    nodes = len(order)
    return WorkingTour(
        order=order.copy(),
        place=order.argsort(),
        queue=rng.permutation(nodes),
        is_active=np.ones(nodes, np.bool_),
        undo_log=np.empty((UNDO_LOG_SIZE, 2), np.int64),
        counters=np.array([nodes, 0, 0]),
        flips=np.zeros(DEPTH + 1, np.int64),
        heads=np.zeros(DEPTH + 1, np.int64),
        gains=np.zeros(DEPTH + 1),
        tried_ranks=np.zeros(DEPTH + 1, np.int64),
        tries=np.zeros(DEPTH + 1, np.int64),
    )


@kernel(allocates=False)
def improve(costs: Costs, near: Candidates, tour: WorkingTour, kicks: int, seed: int) -> float:
    """Kick the tour and shorten it, `kicks` times. Returns the length saved.

    A kick that ends in a longer tour is undone. With no kicks, the tour is only shortened, until no
    node is active or the undo log is full.
    """
    np.random.seed(seed)
    counters = tour.counters
    saved = 0.0
    for _ in range(max(kicks, 1)):
        counters[LOGGED_REVERSALS] = 0
        gain = _double_bridge(costs, tour) if kicks else 0.0
        while counters[ACTIVE_NODES] and counters[LOGGED_REVERSALS] < UNDO_LOG_SIZE - DEPTH:
            gain += _move_from(costs, near, tour, _pop_active(tour))
        if gain >= 0:
            saved += gain
            continue
        for entry in range(counters[LOGGED_REVERSALS] - 1, -1, -1):
            _reverse(tour.order, tour.place, tour.undo_log[entry, 0], tour.undo_log[entry, 1])
    return saved


@inner_kernel
def _move_from(costs: Costs, near: Candidates, tour: WorkingTour, anchor: int) -> float:
    """Make the first gaining move that is found from this anchor. Returns its gain, or 0."""
    for direction in range(-1, 2, 2):
        head = _node_at(tour, tour.place[anchor], direction, 0)
        if is_fixed(costs, anchor, head):
            continue
        tour.heads[0] = head
        tour.gains[0] = edge_cost(costs, anchor, head)
        gain, steps = _find_lin_kernighan(costs, near, tour, anchor, direction)
        if not steps:
            gain, steps = _find_or_opt(costs, near, tour, anchor, direction)
        if steps:
            _apply_flips(tour, anchor, direction, steps)
            return gain
    return 0.0


@inner_kernel
def _find_lin_kernighan(
    costs: Costs, near: Candidates, tour: WorkingTour, anchor: int, direction: int
) -> tuple[float, int]:
    """Search depth first for 2-opt steps that shorten the tour, and write them in `tour.flips`.

    Once a sequence gains, it is followed to its end with no more backtracking, and its best start
    is kept. Returns that gain and the number of its steps, which is 0 if nothing gains.
    """
    base = tour.place[anchor]
    flips = tour.flips
    nodes = len(tour.order)
    best_gain, best_steps = costs.least_gain, 0
    step = 0
    tour.tried_ranks[0] = tour.tries[0] = 0
    while step >= 0:
        head = tour.heads[step]
        chosen_rank, chosen_gain, chosen_flip, chosen_head = -1, -np.inf, 0, 0
        breadth = BREADTH[step] if step < len(BREADTH) else int(step < DEPTH)
        ranks = near.node.shape[1] if tour.tries[step] < breadth else 0
        for rank in range(ranks):
            other = near.node[head, rank]
            gain_after_adding = tour.gains[step] - near.cost[head, rank]
            if gain_after_adding <= best_gain:  # the gain criterion; later ranks cost even more
                break
            if tour.tried_ranks[step] >> rank & 1:
                continue
            # The tour has not been flipped yet. So find the index that `other` would have by now,
            # and then the unflipped index of the node that would be just before it.
            unflipped_index = _index_of(tour, base, direction, other)
            index = unflipped_index
            for earlier in range(step):
                index = _after_flip(index, flips[earlier])
            before = index - 1
            for earlier in range(step - 1, -1, -1):
                before = _after_flip(before, flips[earlier])
            if index < 2 or index == nodes - 1 or abs(before - unflipped_index) != 1:
                continue  # it is the head's neighbour or the anchor, or this move added that edge
            new_head = _node_at(tour, base, direction, before)
            gain = gain_after_adding + edge_cost(costs, other, new_head)
            if gain > chosen_gain and not is_fixed(costs, other, new_head):
                chosen_rank, chosen_gain, chosen_flip, chosen_head = rank, gain, index, new_head
        if chosen_rank < 0:
            if best_steps:
                break
            step -= 1
            continue
        tour.tried_ranks[step] |= 1 << chosen_rank
        tour.tries[step] += 1
        flips[step] = chosen_flip
        step += 1
        tour.heads[step] = chosen_head
        tour.gains[step] = chosen_gain
        tour.tried_ranks[step] = tour.tries[step] = 0
        gain_if_closed = chosen_gain - edge_cost(costs, chosen_head, anchor)
        if gain_if_closed > best_gain:
            best_gain, best_steps = gain_if_closed, step
    return best_gain, best_steps


@inner_kernel
def _after_flip(index: int, flipped: int) -> int:
    """Where an index of the path goes when its first `flipped` nodes are reversed, or back."""
    return flipped - 1 - index if index < flipped else index


@inner_kernel
def _find_or_opt(
    costs: Costs, near: Candidates, tour: WorkingTour, anchor: int, direction: int
) -> tuple[float, int]:
    """Search for an Or-opt move, which 2-opt steps cannot reach. Returns its gain and its steps.

    An edge from the head to `last` closes the path's first nodes into a loop. The `rest` of the
    path is joined to the loop at `entry`, and the loop is opened beside that, at the new head.
    """
    base = tour.place[anchor]
    head = tour.heads[0]
    flips = tour.flips
    for rank in range(near.node.shape[1]):
        last = near.node[head, rank]
        gain_with_loop = tour.gains[0] - near.cost[head, rank]
        if gain_with_loop <= 0:
            break
        size = _index_of(tour, base, direction, last) + 1
        if size < 3 or last == anchor:
            continue
        rest = _node_at(tour, base, direction, size)
        if is_fixed(costs, last, rest):
            continue
        gain_with_loop += edge_cost(costs, last, rest)
        for entry_rank in range(near.node.shape[1]):
            entry = near.node[rest, entry_rank]
            gain_with_entry = gain_with_loop - near.cost[rest, entry_rank]
            if gain_with_entry <= 0:
                break
            index = _index_of(tour, base, direction, entry)
            for side in range(-1, 2, 2):
                if index >= size or not 0 <= index + side < size:
                    continue
                new_head = _node_at(tour, base, direction, index + side)
                gain = gain_with_entry + edge_cost(costs, entry, new_head)
                gain -= edge_cost(costs, new_head, anchor)
                if gain <= costs.least_gain or is_fixed(costs, entry, new_head):
                    continue
                if side > 0:
                    flips[0], flips[1], flips[2] = index + 1, size, size - index - 1
                    return gain, 3
                flips[0], flips[1], flips[2], flips[3] = size, size - index, size, index
                return gain, 4
    return 0.0, 0


@inner_kernel
def _double_bridge(costs: Costs, tour: WorkingTour) -> float:
    """The kick: three short segments in a row, A B C, become C B A, and each keeps its direction.

    Returns the gain, which is usually negative. If fixed edges leave no room, nothing is changed.
    """
    nodes = len(tour.order)
    cuts = tour.heads  # no move is being tried, so this array is free
    base = int(np.random.random() * nodes)
    longest = min(LONGEST_KICKED_SEGMENT, nodes // 3)
    gain = 0.0
    for cut in range(4):
        index = cuts[cut - 1] + 1 + int(np.random.random() * longest) if cut else 0
        while index < nodes:  # go on to the first edge that may be removed
            last, first = _node_at(tour, base, 1, index - 1), _node_at(tour, base, 1, index)
            if not is_fixed(costs, last, first):
                gain += edge_cost(costs, last, first)
                break
            index += 1
        if index >= nodes:
            return 0.0
        cuts[cut] = index
    for cut in range(4):  # the new edges cross between cuts 0 and 2, and between cuts 1 and 3
        last = _node_at(tour, base, 1, cuts[cut] - 1)
        first = _node_at(tour, base, 1, cuts[cut ^ 2])
        gain -= edge_cost(costs, last, first)
        _activate(tour, last)
        _activate(tour, first)
    for cut in range(3):
        _reverse_and_log(tour, base + 1 + cuts[cut], cuts[cut + 1] - cuts[cut])
    _reverse_and_log(tour, base + 1 + cuts[0], cuts[3] - cuts[0])
    return gain


@inner_kernel
def _apply_flips(tour: WorkingTour, anchor: int, direction: int, steps: int) -> None:
    """Make the move that is written in `tour.flips`."""
    nodes = len(tour.order)
    _activate(tour, anchor)
    for step in range(steps):
        base = tour.place[anchor]
        size = tour.flips[step]
        for index in (0, size - 1, size):
            _activate(tour, _node_at(tour, base, direction, index))
        start = base + 1 if direction > 0 else base - size + nodes
        if 2 * size > nodes:  # reversing the other nodes gives the same tour, the other way round
            start += size
            size = nodes - size
            direction = -direction
        _reverse_and_log(tour, start, size)


@inner_kernel
def _reverse_and_log(tour: WorkingTour, start: int, size: int) -> None:
    entry = tour.counters[LOGGED_REVERSALS]
    start = start % len(tour.order)
    tour.undo_log[entry, 0], tour.undo_log[entry, 1] = start, size
    tour.counters[LOGGED_REVERSALS] = entry + 1
    _reverse(tour.order, tour.place, start, size)


@kernel(allocates=False)
def _reverse(order: Integers, place: Integers, low: int, size: int) -> None:
    """Reverse `size` nodes from the place `low` on. They may run round the end of `order`."""
    nodes = len(order)
    high = _wrap(low + size - 1, nodes)
    for _ in range(size // 2):
        a, b = order[high], order[low]
        order[low], order[high] = a, b
        place[a], place[b] = low, high
        low = low + 1 if low + 1 < nodes else 0
        high = high - 1 if high else nodes - 1


@inner_kernel
def _node_at(tour: WorkingTour, base: int, direction: int, index: int) -> int:
    """The node with this index on the path."""
    return tour.order[_wrap(base + direction * (index + 1), len(tour.order))]


@inner_kernel
def _index_of(tour: WorkingTour, base: int, direction: int, node: int) -> int:
    """This node's index on the path."""
    return _wrap(direction * (tour.place[node] - base) - 1, len(tour.order))


@inner_kernel
def _wrap(place: int, nodes: int) -> int:
    """A faster `place % nodes`, for a place that is at most one lap out of range."""
    if place < 0:
        return place + nodes
    return place - nodes if place >= nodes else place


@inner_kernel
def _activate(tour: WorkingTour, node: int) -> None:
    if not tour.is_active[node]:
        tour.is_active[node] = True
        back = _wrap(tour.counters[QUEUE_FRONT] + tour.counters[ACTIVE_NODES], len(tour.order))
        tour.queue[back] = node
        tour.counters[ACTIVE_NODES] += 1


@inner_kernel
def _pop_active(tour: WorkingTour) -> int:
    """Take the node that has been active for longest."""
    node = tour.queue[tour.counters[QUEUE_FRONT]]
    tour.counters[ACTIVE_NODES] -= 1
    tour.counters[QUEUE_FRONT] = _wrap(tour.counters[QUEUE_FRONT] + 1, len(tour.order))
    tour.is_active[node] = False
    return node
