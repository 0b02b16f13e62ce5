"""The shipped tour network beside OR-Tools' local search, on the same graphs and one thread."""

from functools import partial

from data import random_stream
from matching.networks import one_thread
from matching.tours import generate_graphs, tour_solver
from pipelines.bench.timing import median_s

GRAPHS, NODES = 500, 20


def measure(seed: int) -> dict[str, float]:
    solvers = {name: tour_solver(name) for name in ("network", "or-tools")}
    figures: dict[str, float] = {}
    for kind in ("uniform", "biased"):
        graphs = generate_graphs(kind, GRAPHS, NODES, random_stream(seed, "tours", "test", kind))
        with one_thread():
            ours, theirs = (
                1e6 * median_s(partial(solver, graphs)) / GRAPHS for solver in solvers.values()
            )
        figures |= {
            f"{kind}_network_us": ours,
            f"{kind}_or_tools_us": theirs,
            f"{kind}_speedup": theirs / ours,
        }
    return figures
