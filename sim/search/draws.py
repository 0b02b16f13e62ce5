"""Random numbers for the kernels of a search.

A search draws several numbers for each of millions of moves a second, so the generator is the
cheapest kind: a 64-bit linear congruential generator with Knuth's constants. Its state is an array
of one element, which each draw updates in place.
"""

import numpy as np

from data.compiled import inner_kernel


def random_state(seed: int) -> np.ndarray:
    return np.array([seed], np.uint64)


@inner_kernel
def below(random: np.ndarray, limit: int) -> int:
    """A random whole number from 0 to `limit - 1`.

    It scales the state's high 32 bits, because the low bits of such a generator repeat quickly.
    """
    bits = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    random[0] = bits
    return int(np.intp((bits >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32)))


@inner_kernel
def chance(random: np.ndarray) -> float:
    """A uniform number strictly between 0 and 1, so that its logarithm is finite."""
    return (below(random, 2**32) + 0.5) / 2**32
