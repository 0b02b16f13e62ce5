"""The problem of quadratic_assignment.py, with a move that gives only its change in cost."""

from quadratic_assignment import SIZE, cost, distance, start, traffic  # noqa: F401

from sim.search import NO_MOVE, below, kernel

both_ways = traffic + traffic.T


@kernel
def propose_swap(rooms, move, random):
    a, b = below(random, SIZE), below(random, SIZE)
    if a == b:
        return NO_MOVE
    move[0], move[1] = a, b
    change = 0
    for other in range(SIZE):
        if other != a and other != b:
            further = distance[rooms[b], rooms[other]] - distance[rooms[a], rooms[other]]
            change += (both_ways[a, other] - both_ways[b, other]) * further
    return change


@kernel
def apply_swap(rooms, move):
    a, b = move[0], move[1]
    rooms[a], rooms[b] = rooms[b], rooms[a]


moves = {"swap": (propose_swap, apply_swap)}
