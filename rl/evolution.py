"""What genetic programming and the genetic algorithm both need in order to use DEAP."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

from deap import base


class Cost(base.Fitness):
    """A fitness of one value, which is minimised."""

    weights = (-1.0,)


@contextmanager
def seeded_deap(seed: int) -> Iterator[None]:
    """Seed Python's global generator, from which DEAP draws, and restore it afterwards."""
    before = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before)
