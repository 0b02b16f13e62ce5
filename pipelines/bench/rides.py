"""A day of ride-hailing in the synthetic city, one ten times as large, and live batches."""

import time

import numpy as np
import pandas as pd

from pipelines.bench.timing import peak_mb
from pipelines.rides import Dispatcher, load
from sim.rides.policies import Nearest, Rebalance, RidePolicy
from sim.rides.training.values import ValueTask

REQUESTS, VEHICLES = 300_000, 3000
LIVE_BATCHES, LIVE_REQUESTS = 200, 300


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
    return figures | _live_batches(seed)


def _live_batches(seed: int) -> dict[str, float]:
    """The milliseconds of `Dispatcher.decide`, on batches in which every vehicle is free.

    A network with untrained weights stands in for a trained one, which does the same work.
    """
    problem = load(vehicles=VEHICLES, requests=REQUESTS)
    trips, random = problem.day("test", 0, seed).requests, np.random.default_rng(seed)
    network = ValueTask(problem, Rebalance()).new_policy(64, seed)
    policies: dict[str, RidePolicy] = {"rebalance": Rebalance(), "td": network}
    figures = {}
    for name, policy in policies.items():
        dispatcher, milliseconds = Dispatcher(problem, policy), []
        for batch in range(LIVE_BATCHES):
            time_s = 8 * 3600 + 30 * batch
            vehicles = pd.DataFrame({"vehicle": [f"cab {each}" for each in range(VEHICLES)]})
            vehicles[["lat", "lon"]] = problem.city.points(
                random.choice(trips["destination"], VEHICLES)
            )
            asked = random.choice(trips, LIVE_REQUESTS)
            ids = batch * LIVE_REQUESTS + np.arange(LIVE_REQUESTS)
            requests = pd.DataFrame({"request": ids, "requested_s": time_s - 10})
            requests[["pickup_lat", "pickup_lon"]] = problem.city.points(asked["origin"])
            requests[["dropoff_lat", "dropoff_lon"]] = problem.city.points(asked["destination"])
            started_s = time.perf_counter()
            dispatcher.decide(time_s, vehicles, requests)
            milliseconds.append(1000 * (time.perf_counter() - started_s))
        figures[f"{name}_live_median_ms"] = float(np.median(milliseconds))
        figures[f"{name}_live_p99_ms"] = float(np.quantile(milliseconds, 0.99))
    return figures
