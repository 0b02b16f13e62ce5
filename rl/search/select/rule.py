"""How a selection rule meets the compiled chain."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import float64, intp

from data.compiled import callback

Select = Callable[[np.ndarray, int, float, float], int]
"""From (memory, the last choice or -1, the change that it proposed, chance) to the next."""


class Selection(NamedTuple):
    memory: Callable[[np.ndarray], np.ndarray]  # from the moves' shares
    select: Select


@cache
def compiled_selection(select: Select) -> Any:
    return callback(select, intp(float64[::1], intp, float64, float64))
