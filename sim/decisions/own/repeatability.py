"""Make a seed decide an episode of a user's simulator, and check that it does.

Methods are compared in pairs, on the same instances. That holds only if a seed decides an episode,
whatever was played before it. heuray seeds the global random generators itself, and replays
episodes to find any other source of difference.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from data import InputError


def check_repeats(costs: np.ndarray, replayed_costs: np.ndarray) -> None:
    differing = np.flatnonzero(~np.isclose(costs, replayed_costs, rtol=1e-7, atol=1e-9))
    if len(differing):
        first, again = costs[differing[0]], replayed_costs[differing[0]]
        raise InputError(
            f"one rule on one seed cost {first:g}, and then {again:g}, so methods could not meet "
            "the same instances. Either an episode leaves something behind for the next, or it "
            "draws from a generator that the seed does not reach, perhaps "
            "in its constructor. Set all that changes anew in "
            "reset, and draw from self.np_random after super().reset(seed=seed), or from the rng "
            "that you are given"
        )


def seed_global_generators(seed: int) -> None:
    """For a simulator that calls `random.random()` or `np.random.random()`."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def global_generators_restored() -> Iterator[None]:
    """The caller may draw from them too, as DEAP does."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
