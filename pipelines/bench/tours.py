"""Time the shipped tour network against OR-Tools, on the same graphs and one thread."""

from functools import partial

import numpy as np

from data import random_stream
from pipelines.bench.timing import median_s
from rl.trainer import one_thread
from sim.tours import generate_graphs, tour_solver

GRAPHS = 200  # in a batch
NODES = 20
BATCHES = 5


def measure(seed: int) -> dict[str, float]:
    """The two take turns on each batch, so that a slow spell of the machine meets both."""
    solvers = [tour_solver(name) for name in ("network", "or-tools")]
    figures: dict[str, float] = {}
    for kind in ("uniform", "biased"):
        rng = random_stream(seed, "tours", "test", kind)
        batches = [generate_graphs(kind, GRAPHS, NODES, rng) for _ in range(BATCHES)]
        with one_thread():
            seconds = [
                [median_s(partial(solve, batch), 3) for solve in solvers] for batch in batches
            ]
        ours_us, theirs_us = 1e6 * np.median(seconds, 0) / GRAPHS
        figures |= {
            f"{kind}_network_us": ours_us,
            f"{kind}_or_tools_us": theirs_us,
            f"{kind}_speedup": theirs_us / ours_us,
        }
    return figures
