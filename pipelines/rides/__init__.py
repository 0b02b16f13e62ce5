"""Ride-hailing's commands and Python API: `solve(load("trips.csv", vehicles=300)).summary()`.

| module | holds |
| --- | --- |
| `settings` | the `[rides]` table, from which the commands take their options |
| `commands` | `simulate`, `evaluate` and `fleet`; `train` is the study's standard command |
| `simulation` | `solve` and `save`, for one day |
| `fleet` | the search for the smallest fleet |
| `description`, `experiment`, `learners` | the problem as the study sees it |
| `policies`, `tuning` | policies by name, and the tuning of the baselines |
| `seen_days` | which days a trained policy has learnt from |
| `section`, `training_section`, `charts`, `words` | the report |
"""

from pipelines.rides.simulation import save, solve
from sim.rides.files import load

__all__ = ["load", "save", "solve"]
