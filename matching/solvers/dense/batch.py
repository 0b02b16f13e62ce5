"""Solve a batch of plain cost matrices exactly, on several threads."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numpy.typing import ArrayLike

from data import InputError
from matching.costs import CostMatrices
from matching.instances import Floats, Integers
from matching.solvers.dense.jvc import jvc

# Enough work to hide the cost of a call, and little enough to keep every thread busy.
CELLS_PER_PIECE = 250_000


def solve_batch(costs: ArrayLike, threads: int | None = None) -> Integers:
    """Solve (batch, rows, columns) matrices exactly: most pairs, then least cost.

    `inf` forbids a pair. Returns each row's column, or -1, whatever the number of threads.
    By default there is one thread for each CPU that this process may use.
    """
    cost = _as_batch(costs)
    if threads is not None and threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    matrices = CostMatrices(cost, request_columns=cost.shape[2])
    size = max(1, CELLS_PER_PIECE // max(1, cost[:1].size))
    if len(cost) <= size:
        return jvc(matrices)
    pieces = [matrices[start : start + size] for start in range(0, len(cost), size)]
    try:
        if threads == 1:
            return np.concatenate([jvc(piece) for piece in pieces])
        cores = numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]
        with ThreadPoolExecutor(threads or cores) as pool:
            return np.concatenate(list(pool.map(jvc, pieces)))
    except InputError:
        CostMatrices.bare(cost)  # raises it again, with the cell's place in the whole batch
        raise


def _as_batch(costs: ArrayLike) -> Floats:
    try:
        cost = np.ascontiguousarray(costs, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"costs must be numbers, in rows of one length: {error}") from None
    if cost.ndim != 3:
        CostMatrices.bare(cost)  # raises the error that describes the right shape
    return cost
