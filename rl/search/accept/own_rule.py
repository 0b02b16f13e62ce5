"""An acceptance rule from a user's Python file.

Its memory begins with the four numbers of `GivenScale`. The cells after them are the user's, and
start at zero.
"""

from inspect import isfunction
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from data import InputError
from data.user_code.loading import load_user_code
from rl.search.accept.rule import Acceptance

OWN_CELLS = 100_000


class GivenScale(NamedTuple):
    """The part of `Scale` that a user's rule is told."""

    start_cost: float
    heavy_move: float
    size: float
    steps: float


def own_rule(path: Path) -> Acceptance:
    accept = load_user_code(path, "accept")
    if not isfunction(accept):
        raise InputError(f"{path}: accept must be a plain function")
    return Acceptance(lambda scale: np.append(scale[:4], np.zeros(OWN_CELLS)), accept)


@register_jitable
def scale_of(memory: np.ndarray) -> GivenScale:
    """For use in a user's rule: the first four cells of its memory, by name."""
    return GivenScale(memory[0], memory[1], memory[2], memory[3])
