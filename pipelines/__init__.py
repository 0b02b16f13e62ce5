"""What users call: the command line, configs, stages, reports and benchmarks."""

from importlib import import_module
from typing import Any

# Imported on first use, since the command line must start without numba.
_HOMES = {
    "Dispatcher": "terminal.live",
    "RunConfig": "config",
    "run_pipeline": "run",
    "run_sweep": "tune.study",
    "trainable": "tune.trainable",
}

__all__ = ["Dispatcher", "RunConfig", "run_pipeline", "run_sweep", "trainable"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
