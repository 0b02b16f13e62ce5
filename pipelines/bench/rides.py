"""A day of ride-hailing in the synthetic city, and one with ten times the requests and vehicles."""

import time

from pipelines.bench.timing import peak_mb
from sim.rides.files import load
from sim.rides.policies import Nearest, Rebalance

REQUESTS, VEHICLES = 300_000, 3000


def measure(seed: int) -> dict[str, float]:
    """In CPU time, once the kernels are loaded."""
    Rebalance().play(load(vehicles=10, requests=1000).day("test", 0, seed))
    figures: dict[str, float] = {}
    for size, times in (("day", 1), ("tenfold", 10)):
        day = load(vehicles=times * VEHICLES, requests=times * REQUESTS).day("test", 0, seed)
        for name, policy in (("nearest", Nearest()), ("rebalance", Rebalance())):
            started_s = time.process_time()
            policy.play(day)
            figures[f"{name}_{size}_s"] = time.process_time() - started_s
        figures[f"{size}_peak_mb"] = peak_mb()
    return figures
