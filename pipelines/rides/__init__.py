"""Ride-hailing's commands and Python API: `solve(load("trips.csv", vehicles=300)).summary()`.

| module | holds |
| --- | --- |
| `settings` | the `[rides]` table, from which the commands take their options |
| `commands` | `simulate`, `evaluate`, `fleet` and `live`; `train` is the study's standard command |
| `simulation` | `solve` and `save`, for one day |
| `live`, `server` | the `Dispatcher` of a real fleet, and its HTTP API |
| `sizing`, `fleet` | the search for the smallest fleet, and its report |
| `tallies`, `service`, `areas` | service by hour and area, and the use of vehicles and plugs |
| `description`, `experiment`, `learners` | the problem as the study sees it |
| `policies`, `tuning` | policies by name, and the tuning of the baselines |
| `seen_days` | which days a trained policy has learnt from |
| `section`, `training_section`, `charts`, `words` | the report |
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pipelines.rides.simulation import save, solve
from sim.rides.files import load

__all__ = ["Dispatcher", "load", "save", "solve"]

if TYPE_CHECKING:
    from pipelines.rides.live import Dispatcher
else:

    def __getattr__(name: str) -> object:
        """The dispatcher needs pandas, without which the other commands start sooner."""
        if name != "Dispatcher":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module("pipelines.rides.live").Dispatcher
