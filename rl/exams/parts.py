"""How a selection or acceptance rule meets the compiled search."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numba
import numpy as np

from data import InputError
from data.compiled import callback
from sim.exams.chain import Accept, Select


class Scale(NamedTuple):
    """What an acceptance rule may fit itself to."""

    start_cost: float
    heavy_move: float  # about what a careless move of one of the heaviest exams costs
    exams: int
    steps: float  # expected


class Selection(NamedTuple):
    memory: Callable[[np.ndarray], np.ndarray]  # from the moves' usual shares
    select: Select


class Acceptance(NamedTuple):
    memory: Callable[[Scale], np.ndarray]
    accept: Accept


_MEMORY, _REAL, _WHOLE = numba.float64[::1], numba.float64, numba.intp


@cache
def compiled_selection(select: Select) -> Any:
    return callback(select, _WHOLE(_MEMORY, _WHOLE, _REAL, _REAL))


@lru_cache(maxsize=32)
def compiled_acceptance(accept: Accept) -> Any:
    signature = numba.boolean(_MEMORY, _REAL, _REAL, _REAL, _REAL)
    if accept.__module__.startswith(f"{__package__}."):
        return callback(accept, signature)
    try:
        return callback(accept, signature, is_ours=False)
    except (numba.NumbaError, TypeError) as error:
        raise InputError(
            f"{accept.__code__.co_filename}: accept(memory, cost, change, progress, chance) may "
            f"use only what numba compiles: {error}"
        ) from None
