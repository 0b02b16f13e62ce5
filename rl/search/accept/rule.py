"""The form of an acceptance rule, and how one is compiled."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import NumbaError, boolean, float64

from data import InputError
from data.compiled import callback

Accept = Callable[[np.ndarray, float, float, float, float], bool]
"""`accept(memory, cost, change, progress, chance)` says whether to make the proposed move.

`memory` is the rule's own array, which lasts from call to call. `cost` is the current cost, and
`change` is what the move would add to it. `progress` is the share of the budget that is spent, and
`chance` is a uniform draw between 0 and 1.
"""


LAST_TEMPERATURE = 0.3  # low enough to refuse most rises of 1, the least change that matters


class Scale(NamedTuple):
    """Facts about an instance and its budget, from which a rule can set its parameters."""

    start_cost: float
    heavy_move: float  # see `SearchProblem.heavy_move`
    size: float  # the number of variables
    steps: float  # that the budget is expected to allow
    last_temperature: float = LAST_TEMPERATURE
    least_cost: float = 0.0  # a cost that the search is not expected to get below


class Acceptance(NamedTuple):
    """An acceptance rule."""

    memory: Callable[[Scale], np.ndarray]
    """Makes the rule's memory for a new chain."""

    accept: Accept

    scale_temperature: Callable[[np.ndarray, float], None] | None = None
    """Given the memory and a factor, makes the rule run at that multiple of its own temperature."""


@lru_cache(maxsize=32)
def compiled_acceptance(accept: Accept) -> Accept:
    """The rule as a C callback, so that one compiled loop serves every rule."""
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
