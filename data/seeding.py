"""Independent random streams, named by what they are for."""

from hashlib import blake2b

import numpy as np


def random_seed(seed: int, *labels: str | int) -> int:
    """A 63-bit seed that depends on `seed` and `labels` alone, never on who asks or when."""
    name = "/".join(str(part) for part in (seed, *labels))
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest()) >> 1


def random_stream(seed: int, *labels: str | int) -> np.random.Generator:
    """The generator for one purpose, such as `random_stream(seed, "test", 17)`."""
    return np.random.default_rng(random_seed(seed, *labels))
