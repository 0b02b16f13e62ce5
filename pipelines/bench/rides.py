"""A day of ride-hailing in the synthetic city, and one with ten times the requests and vehicles."""

import time

from pipelines.bench.timing import peak_mb
from sim.rides.files import load
from sim.rides.policies import Nearest, Rebalance

REQUESTS, VEHICLES = 300_000, 3000


def measure(seed: int) -> dict[str, float]:
    """The CPU time of each day and policy. A tiny day is played first, to load the kernels."""
    Rebalance().play(load(vehicles=10, requests=1000).day("test", 0, seed))
    figures: dict[str, float] = {}
    for size, factor in (("day", 1), ("tenfold", 10)):
        day = load(vehicles=factor * VEHICLES, requests=factor * REQUESTS).day("test", 0, seed)
        for name, policy in (("nearest", Nearest()), ("rebalance", Rebalance())):
            started_s = time.process_time()
            policy.play(day)
            figures[f"{name}_{size}_s"] = time.process_time() - started_s
        figures[f"{size}_peak_mb"] = peak_mb()
    return figures
