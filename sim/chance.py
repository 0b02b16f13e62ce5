"""Random numbers that depend on their keys alone, so that copies and replays draw the same."""

import numpy as np

from data.compiled import inner_kernel


@inner_kernel
def mix(seed: int, key: int) -> int:
    """A new 63-bit seed, by the splitmix64 finaliser."""
    bits = np.uint64(seed) + np.uint64(key + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@inner_kernel
def uniform(seed: int, key: int) -> float:
    """From 0 up to, but never, 1."""
    return (mix(seed, key) >> 10) * 2.0**-53
