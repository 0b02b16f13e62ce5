"""Time `solve_batch` on dense matrices, against SciPy and against lap or lapx.

All run on one thread, and our time includes the checks of the input.
lap and lapx both install a module named `lap`, so one run measures whichever is there.
"""

import time
from collections.abc import Callable
from typing import Any

import lap
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from data import random_stream
from matching import solve_batch
from matching.instances import Floats

SHAPES = (
    (6, 12),
    (12, 6),
    (20, 20),
    (50, 100),
    (100, 100),
    (500, 500),
    (200, 2000),
    (1000, 2000),
    (2000, 2000),
)
CELLS_PER_BATCH = 500_000
REPEATS = 3

# A quick solver is called again for this long, as its first call finds a cold cache.
LEAST_TURN_S = 0.01

BatchSolver = Callable[[Floats], object]


def measure(seed: int) -> dict[str, float]:
    """For each kind and shape, our time for one matrix, and how many times as long rivals take."""
    figures = {}
    for kind in ("uniform", "ties", "distances"):
        for rows, columns in SHAPES:
            costs = _draw(kind, rows, columns, random_stream(seed, kind))
            times_s = _least_times_s(costs, solvers())
            name = f"{kind}_{rows}x{columns}"
            ours_s = times_s.pop("heuray")
            figures[f"{name}_us"] = 1e6 * ours_s / len(costs)
            for rival, rival_s in times_s.items():
                figures[f"{name}_speedup_over_{rival}"] = rival_s / ours_s
    return figures


def _draw(kind: str, rows: int, columns: int, stream: np.random.Generator) -> Floats:
    batch = max(1, CELLS_PER_BATCH // (rows * columns))
    if kind == "uniform":
        return stream.random((batch, rows, columns))
    if kind == "ties":
        return stream.integers(1, 100, (batch, rows, columns), endpoint=True).astype(float)
    points = stream.random((batch, rows + columns, 2))
    return np.array([cdist(each[:rows], each[rows:]) for each in points])


def solvers() -> dict[str, BatchSolver]:
    """Ours and its rivals, by name."""

    def lapjv(costs: Floats) -> object:
        is_rectangular = costs.shape[1] != costs.shape[2]
        return [lap.lapjv(cost, extend_cost=is_rectangular, return_cost=False) for cost in costs]

    found: dict[str, BatchSolver] = {
        "heuray": lambda costs: solve_batch(costs, threads=1),
        "scipy": lambda costs: [linear_sum_assignment(cost) for cost in costs],
    }
    if not hasattr(lap, "lapjvx_batch"):
        return found | {"lap": lapjv}
    options: dict[str, Any] = {"extend_cost": True, "return_cost": False, "n_threads": 1}
    return found | {
        "lapx": lapjv,
        "lapx_jvx_batch": lambda costs: lap.lapjvx_batch(costs, **options),
        "lapx_jvr_batch": lambda costs: lap.lapjvr_batch(costs, **options),
        "lapx_jvh_batch": lambda costs: lap.lapjvh_batch(costs, **options),
        "lapx_jvs_batch": lambda costs: lap.lapjvs_batch(costs, prefer_float32=False, **options),
    }


def _least_times_s(costs: Floats, solvers: dict[str, BatchSolver]) -> dict[str, float]:
    """Each solver's least CPU time. They take turns, so that other load favours none."""
    least_s = dict.fromkeys(solvers, np.inf)
    for _ in range(REPEATS):
        for name, solve in solvers.items():
            turn_ends_s = time.process_time() + LEAST_TURN_S
            while time.process_time() < turn_ends_s:
                start_s = time.process_time()
                solve(costs)
                least_s[name] = min(least_s[name], time.process_time() - start_s)
    return least_s
