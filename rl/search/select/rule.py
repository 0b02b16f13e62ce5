"""The form of a selection rule, and how one is compiled."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import float64, intp

from data.compiled import callback

Select = Callable[[np.ndarray, int, float, float], int]
"""`select(memory, last, change, chance)` returns the index of the next move to try.

`memory` is the rule's own array, which lasts from call to call. `last` is its previous choice, or
-1 at first, and `change` is the change in cost that this proposed. `chance` is a uniform draw.
"""


class MoveSelection(NamedTuple):
    """A selection rule."""

    memory: Callable[[np.ndarray], np.ndarray]
    """Makes the rule's memory from the moves' shares."""

    select: Select


@cache
def compiled_selection(select: Select) -> Select:
    """The rule as a C callback, so that one compiled loop serves every rule."""
    return callback(select, intp(float64[::1], intp, float64, float64))
