"""`solve_batch` on one thread, input checks included, against SciPy and against lap or lapx.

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
LEAST_TURN_S = 0.01  # a quick method's first call runs on caches that the one before has filled

Method = Callable[[Floats], object]


def measure(seed: int) -> dict[str, float]:
    """For each kind and shape, our time for one matrix, and how many times as long rivals take."""
    figures = {}
    for kind in ("uniform", "ties", "distances"):
        for rows, columns in SHAPES:
            costs = _draw(kind, rows, columns, random_stream(seed, kind))
            times_s = _least_times_s(costs, methods())
            name, ours_s = f"{kind}_{rows}x{columns}", times_s.pop("heuray")
            figures[f"{name}_us"] = 1e6 * ours_s / len(costs)
            figures |= {f"{name}_speedup_over_{k}": s / ours_s for k, s in times_s.items()}
    return figures


def _draw(kind: str, rows: int, columns: int, stream: np.random.Generator) -> Floats:
    batch = max(1, CELLS_PER_BATCH // (rows * columns))
    if kind == "uniform":
        return stream.random((batch, rows, columns))
    if kind == "ties":
        return stream.integers(1, 100, (batch, rows, columns), endpoint=True).astype(float)
    points = stream.random((batch, rows + columns, 2))
    return np.array([cdist(each[:rows], each[rows:]) for each in points])


def methods() -> dict[str, Method]:
    def lapjv(costs: Floats) -> object:
        wide = costs.shape[1] != costs.shape[2]
        return [lap.lapjv(cost, extend_cost=wide, return_cost=False) for cost in costs]

    found: dict[str, Method] = {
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


def _least_times_s(costs: Floats, methods: dict[str, Method]) -> dict[str, float]:
    """CPU time, with the methods taking turns, so that other load on the machine favours none."""
    least_s = dict.fromkeys(methods, np.inf)
    for _ in range(REPEATS):
        for name, method in methods.items():
            turn_ends_s = time.process_time() + LEAST_TURN_S
            while (start_s := time.process_time()) < turn_ends_s:
                method(costs)
                least_s[name] = min(least_s[name], time.process_time() - start_s)
    return least_s
