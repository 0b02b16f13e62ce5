"""Capacitated vehicle routing with 80 customers, in lists and loops of plain Python.

A solution is one list of stops, in which each 0 is a return to the depot. Overloads are penalised.
"""

from itertools import pairwise

import numpy as np

CUSTOMERS, VEHICLES, CAPACITY, PENALTY = 80, 9, 55, 30
drawn = np.random.default_rng(3)
points = drawn.uniform(0, 100, (CUSTOMERS + 1, 2))
distance = np.linalg.norm(points[:, None] - points, axis=2).tolist()
demand = [0, *drawn.integers(1, 10, CUSTOMERS).tolist()]


def start(rng):
    return rng.permutation([*range(1, CUSTOMERS + 1), *[0] * (VEHICLES - 1)]).tolist()


def cost(stops):
    total = load = 0
    for here, there in pairwise([0, *stops, 0]):
        total += distance[here][there]
        load += demand[there]
        if there == 0:
            total += PENALTY * max(0, load - CAPACITY)
            load = 0
    return total


def swap(stops, rng):
    a, b = rng.integers(len(stops), size=2)
    new = list(stops)
    new[a], new[b] = new[b], new[a]
    return new


def reverse(stops, rng):
    a, b = sorted(rng.integers(len(stops) + 1, size=2))
    return stops[:a] + stops[a:b][::-1] + stops[b:]


def ruin_and_recreate(stops, rng):
    """Take out a customer and its nearest neighbours, and put each back where it costs least."""
    centre = rng.integers(1, CUSTOMERS + 1)
    nearest = sorted(range(1, CUSTOMERS + 1), key=distance[centre].__getitem__)
    removed = rng.permutation(nearest[: rng.integers(1, 10)]).tolist()
    new = [stop for stop in stops if stop not in removed]
    for customer in removed:
        loads, vehicles = [0], []
        for stop in [*new, 0]:
            vehicles.append(len(loads) - 1)
            loads[-1] += demand[stop]
            loads += [0] * (stop == 0)
        added = [
            distance[here][customer]
            + distance[customer][there]
            - distance[here][there]
            + PENALTY * min(demand[customer], max(0, loads[vehicle] + demand[customer] - CAPACITY))
            for (here, there), vehicle in zip(pairwise([0, *new, 0]), vehicles, strict=True)
        ]
        new.insert(added.index(min(added)), customer)
    return new


moves = {"swap": swap, "reverse": reverse, "ruin and recreate": ruin_and_recreate}
