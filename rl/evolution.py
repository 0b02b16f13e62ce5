"""What GP and GA both need from DEAP."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

from deap import base


class Cost(base.Fitness):
    weights = (-1.0,)


@contextmanager
def seeded_deap(seed: int) -> Iterator[None]:
    """DEAP draws from Python's global generator; the caller gets it back as it was."""
    before = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before)
