"""A user's rule, from a Python file. Its memory holds the scale, and then cells of its own."""

from inspect import isfunction
from pathlib import Path

import numpy as np
from numba.extending import register_jitable

from data import InputError
from data.user_code.loading import load_user_code
from rl.search.accept.rule import Acceptance, Scale

OWN_CELLS = 100_000


def own_rule(path: Path) -> Acceptance:
    if not isfunction(accept := load_user_code(path, "accept")):
        raise InputError(f"{path}: accept must be a plain function")
    return Acceptance(lambda scale: np.append(scale, np.zeros(OWN_CELLS)), accept)


@register_jitable
def scale_of(memory: np.ndarray) -> Scale:
    """The first cells of an own rule's memory, by name."""
    return Scale(memory[0], memory[1], memory[2], memory[3])
