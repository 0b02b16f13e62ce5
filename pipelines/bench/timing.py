"""Ways to measure time and memory, which the benchmarks share."""

import resource
import statistics
import sys
import timeit
from collections.abc import Callable

# The command `heuray`, run by this interpreter.
HEURAY = [sys.executable, "-c", "from pipelines.cli import main; main()"]


def median_s(call: Callable[[], object], repeats: int = 5) -> float:
    """The median of several calls, after one that pays for loading and compiling."""
    call()
    return statistics.median(timeit.repeat(call, number=1, repeat=repeats))


def peak_mb(_worker: int = 0) -> float:
    """The most memory that this process has held so far. The argument is there for `Pool.map`."""
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6
