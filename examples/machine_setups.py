"""Which waiting job should a machine do next, if changing to another family of jobs takes time?

Jobs arrive at random, and the cost is their weighted tardiness.

heuray train examples/machine_setups.py
"""

import numpy as np

features = ("time", "setup", "slack", "weight", "family_waiting")
rules = {
    "earliest-due-date": "slack + time",
    "weighted-shortest-time": "(time + setup) / weight",
    "apparent-tardiness-cost": "time / weight * exp(max(slack, 0) / 20 + setup / 3)",
}

JOBS, FAMILIES, SETUP, MEAN_GAP = 60, 4, 6.0, 12.0


def simulate(decide, rng):
    arrival = rng.exponential(MEAN_GAP, JOBS).cumsum()
    time, weight = rng.uniform(2, 18, JOBS), rng.integers(1, 6, JOBS)
    due, family = arrival + time * rng.uniform(2, 8, JOBS), rng.integers(FAMILIES, size=JOBS)

    is_left = np.ones(JOBS, bool)
    now, set_for, cost = 0.0, 0, 0.0
    for _ in range(JOBS):
        now = max(now, arrival[is_left].min())
        waiting = np.flatnonzero(is_left & (arrival <= now))
        setup = SETUP * (family != set_for)
        family_waiting = np.bincount(family[waiting], minlength=FAMILIES)[family]
        rows = np.column_stack((time, setup, due - now - time, weight, family_waiting))
        job = waiting[decide(rows[waiting])]
        now, set_for, is_left[job] = now + setup[job] + time[job], family[job], False
        cost += weight[job] * max(0.0, now - due[job])
    return cost
