"""The shipped tour network beside OR-Tools' local search, on the same graphs and one thread."""

from functools import partial

import numpy as np

from data import random_stream
from pipelines.bench.timing import median_s
from rl.trainer import one_thread
from sim.tours import generate_graphs, tour_solver

GRAPHS, NODES, TURNS = 200, 20, 5


def measure(seed: int) -> dict[str, float]:
    """They take turns, so that a slow spell of the machine meets both."""
    solvers = [tour_solver(name) for name in ("network", "or-tools")]
    figures: dict[str, float] = {}
    for kind in ("uniform", "biased"):
        rng = random_stream(seed, "tours", "test", kind)
        batches = [generate_graphs(kind, GRAPHS, NODES, rng) for _ in range(TURNS)]
        with one_thread():
            seconds = [[median_s(partial(s, batch), 3) for s in solvers] for batch in batches]
        ours, theirs = 1e6 * np.median(seconds, 0) / GRAPHS
        figures |= {
            f"{kind}_network_us": ours,
            f"{kind}_or_tools_us": theirs,
            f"{kind}_speedup": theirs / ours,
        }
    return figures
