"""The names of the package `pipelines`."""

from pipelines import run
from pipelines.api import Result
from pipelines.comparison import runs
from pipelines.config import RunConfig
from pipelines.results import Results
from pipelines.terminal.live import Dispatcher
from pipelines.tune import sweep_run
from pipelines.tune.trainable import trainable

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

compare_runs = runs.compare_runs
run_pipeline = run.run_pipeline
run_sweep = sweep_run.run_sweep
