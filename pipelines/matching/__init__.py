"""The Python API for matching, as in `solve(load("costs.csv")).summary()`, and its commands.

The problem and its solvers are in the top-level package `matching`. Here:

- `files` loads a user's matrix or fleet, and `commands` has `heuray matching solve`.
- `study_commands` has `generate`, `train` and `evaluate`.
- `settings` and `dataset_settings` are the `[matching]` table of a config.
- `generation` makes a data set from trips.
- `description` tells the study what to train and test, `methods` finds the networks, and
  `experiment` plays the methods.
- `evaluation` works out the figures. `section` makes a part of a report of them, from `answer`,
  `charts`, `tables`, `route_map` and `meanings`.
"""

from matching.solving import solve
from pipelines.matching.files import load, save

__all__ = ["load", "save", "solve"]
