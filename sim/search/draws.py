"""The random numbers of a chain of search: one stream, which costs a multiplication a draw."""

import numpy as np

from data.compiled import inner_kernel


def random_state(seed: int) -> np.ndarray:
    return np.array([seed], np.uint64)


@inner_kernel
def below(random: np.ndarray, limit: int) -> int:
    """A random whole number, from the high half of Knuth's 64-bit congruential generator."""
    bits = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    random[0] = bits
    return int(np.intp((bits >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32)))


@inner_kernel
def chance(random: np.ndarray) -> float:
    """Between 0 and 1, and never either."""
    return (below(random, 2**32) + 0.5) / 2**32
