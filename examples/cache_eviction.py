"""Which object should a full cache evict? Objects differ in size, in cost to fetch, and in demand.

The cache offers a sample of its objects, as Redis does. The cost is the total of all fetches.

heuray train examples/cache_eviction.py
"""

import numpy as np

features = ("age", "hits", "stay", "size", "fetch_cost")
rules = {
    "least-recently-used": "0 - age",
    "least-frequently-used": "hits",
    "hyperbolic": "hits * fetch_cost / (stay * size)",
}

OBJECTS, REQUESTS, CAPACITY, SAMPLE = 120, 300, 100, 8
REPEAT_CHANCE = 0.3  # that a request repeats one of the last ten


def simulate(decide, rng):
    size, fetch_cost = rng.integers(1, 10, OBJECTS), rng.lognormal(0, 0.8, OBJECTS)
    popularity = np.arange(1, OBJECTS + 1) ** -0.8
    requests = rng.choice(OBJECTS, REQUESTS, p=popularity / popularity.sum())
    for now in np.flatnonzero(rng.random(REQUESTS) < REPEAT_CHANCE):
        requests[now] = requests[max(0, now - rng.integers(1, 11))]
    shuffled = rng.random((REQUESTS, OBJECTS))  # drawn now, so that every policy meets the same

    hits, entered, used = np.zeros((3, OBJECTS))
    total = 0.0
    for now, wanted in enumerate(requests):
        if not hits[wanted]:
            total += fetch_cost[wanted]
            while size @ (hits > 0) + size[wanted] > CAPACITY:
                held = np.flatnonzero(hits)
                offered = held[shuffled[now, held].argsort()[:SAMPLE]]
                rows = np.column_stack((now - used, hits, now - entered, size, fetch_cost))
                hits[offered[decide(rows[offered])]] = 0
            entered[wanted] = now
        hits[wanted] += 1
        used[wanted] = now
    return total
