"""How an acceptance rule meets the compiled chain."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import NumbaError, boolean, float64

from data import InputError
from data.compiled import callback

Accept = Callable[[np.ndarray, float, float, float, float], bool]
"""(memory, cost, the proposed change, progress from 0 to 1, chance)."""


class Scale(NamedTuple):
    """What an acceptance rule may fit itself to."""

    start_cost: float
    heavy_move: float  # about what a careless move of one of the heaviest things costs
    size: float  # the things to place
    steps: float  # expected


class Acceptance(NamedTuple):
    memory: Callable[[Scale], np.ndarray]
    accept: Accept
    warm: Callable[[np.ndarray, float], None] | None = None  # to a multiple of its own temperature


@lru_cache(maxsize=32)
def compiled_acceptance(accept: Accept) -> Any:
    signature = boolean(float64[::1], float64, float64, float64, float64)
    if accept.__module__.startswith(f"{__package__}."):
        return callback(accept, signature)
    try:
        return callback(accept, signature, is_ours=False)
    except (NumbaError, TypeError) as error:
        raise InputError(
            f"{accept.__code__.co_filename}: accept(memory, cost, change, progress, chance) may "
            f"use only what numba compiles: {error}"
        ) from None
