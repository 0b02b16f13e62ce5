"""Quadratic assignment, for `heuray search`: place 30 departments in 30 rooms on a grid.

The cost is the traffic between each pair of departments, times the distance between their rooms.
A solution is an array that gives each department's room.
"""

import numpy as np

SIZE = 30
traffic = np.triu(np.random.default_rng(1).integers(-6, 10, (SIZE, SIZE)).clip(0), 1)
places = np.array([divmod(room, 6) for room in range(SIZE)])
distance = np.abs(places[:, None] - places).sum(axis=2)


def start(rng):
    return rng.permutation(SIZE)


def cost(rooms):
    return (traffic * distance[rooms][:, rooms]).sum()


def swap(rooms, rng):
    a, b = rng.integers(SIZE, size=2)
    new = rooms.copy()
    new[a], new[b] = rooms[b], rooms[a]
    return new


def rotate_three(rooms, rng):
    three = rng.choice(SIZE, 3, replace=False)
    new = rooms.copy()
    new[three] = rooms[np.roll(three, 1)]
    return new


moves = {"swap": swap, "rotate three": rotate_three}
