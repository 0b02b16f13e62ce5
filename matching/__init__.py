"""Assignment problems: matching vehicles to requests and stations, or rows to columns.

A plan has three goals, in this order: serve the most requests, send the most vehicles that are low
on charge to a station, and cost the least.

The problem:

- `instances` holds a batch of fleet snapshots, and `rules` says what their vehicles may do.
- `costs` turns both into cost matrices, with the help of `distances`.
- `problem` holds a user's own matrix or fleet, and `files` reads it.

Solving it:

- `solvers` has the exact methods and the heuristics.
- `networks` has the learned methods, and is the only part that loads torch. Their settings are in
  `training_settings`.
- `methods` finds any of those by name, and `solving` applies one to a user's problem.

Judging a method:

- `checker` checks every plan independently.
- `benchmark` runs a method on fixed instances, and `gaps` measures its distance from the optimum.

Data for training and testing:

- `datasets` generates and stores instances from taxi trips, which it draws from `pools`.
- `fleet_settings` says how many vehicles, requests and stations those instances have.
- `coverage` keeps trips, stations and roads to one area.
- `synthetic_city` makes up trips when there is no file of them.
"""

from matching.benchmark import Benchmark, Trial
from matching.checker import Outcomes, validate
from matching.costs import UNASSIGNED, CostMatrices, Plans, cost_matrices, plans_from_columns
from matching.datasets.dataset import Dataset, Recipe, SplitSizes, generate_shard
from matching.datasets.generator import generate_instances
from matching.datasets.presets import PRESETS
from matching.datasets.splits import split_trips
from matching.fleet_settings import FleetSettings
from matching.gaps import gap_pct, is_short, short_pct
from matching.instances import Energy, Instances
from matching.rules import Rules
from matching.solvers import (
    EXACT_SOLVERS,
    HEURISTICS,
    SOLVERS,
    Solver,
    installed_solvers,
    solve_batch,
)
from matching.synthetic_city import synthetic_trips
from matching.training_settings import MatrixTraining, PaperTraining

__all__ = [
    "EXACT_SOLVERS",
    "HEURISTICS",
    "PRESETS",
    "SOLVERS",
    "UNASSIGNED",
    "Benchmark",
    "CostMatrices",
    "Dataset",
    "Energy",
    "FleetSettings",
    "Instances",
    "MatrixTraining",
    "Outcomes",
    "PaperTraining",
    "Plans",
    "Recipe",
    "Rules",
    "Solver",
    "SplitSizes",
    "Trial",
    "cost_matrices",
    "gap_pct",
    "generate_instances",
    "generate_shard",
    "installed_solvers",
    "is_short",
    "plans_from_columns",
    "short_pct",
    "solve_batch",
    "split_trips",
    "synthetic_trips",
    "validate",
]
