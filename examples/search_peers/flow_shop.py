"""A permutation flow shop of 50 jobs and 10 machines, with times drawn as Taillard drew his."""

import numba
import numpy as np

JOBS, MACHINES = 50, 10
times = np.random.default_rng(2).integers(1, 100, (JOBS, MACHINES))


def start(rng):
    return rng.permutation(JOBS)


@numba.njit
def cost(order):
    """The makespan."""
    free_at = np.zeros(MACHINES)
    for job in order:
        done_at = 0.0
        for machine in range(MACHINES):
            free_at[machine] = done_at = max(done_at, free_at[machine]) + times[job, machine]
    return free_at[-1]


def swap(order, rng):
    a, b = rng.integers(JOBS, size=2)
    new = order.copy()
    new[a], new[b] = order[b], order[a]
    return new


def insert(order, rng):
    a, b = rng.integers(JOBS, size=2)
    return np.insert(np.delete(order, a), b, order[a])


def reverse(order, rng):
    a, b = sorted(rng.integers(JOBS + 1, size=2))
    return np.concatenate([order[:a], order[a:b][::-1], order[b:]])


moves = {"swap": swap, "insert": insert, "reverse": reverse}
