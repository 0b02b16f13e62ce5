"""Time a call."""

import statistics
import timeit
from collections.abc import Callable


def median_s(call: Callable[[], object], repeats: int = 5) -> float:
    """The median of several calls, after one that pays for loading and compiling."""
    call()
    return statistics.median(timeit.repeat(call, number=1, repeat=repeats))
