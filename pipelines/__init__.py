"""What users call: the command line, configs, stages, reports and benchmarks.

Each of `terminal`, `matching`, `rides`, `tsp` and `exams` has `load`, `solve` and `save`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Dispatcher",
    "Result",
    "Results",
    "RunConfig",
    "compare_runs",
    "run_pipeline",
    "run_sweep",
    "trainable",
]

# The command starts in this package, so its names wait until they are used, as its commands do.
if TYPE_CHECKING:
    from pipelines.exports import (
        Dispatcher,
        Result,
        Results,
        RunConfig,
        compare_runs,
        run_pipeline,
        run_sweep,
        trainable,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("pipelines.exports"), name)
