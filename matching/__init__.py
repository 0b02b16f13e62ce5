"""Matching vehicles to requests and stations. The networks, and torch, are in `.networks`."""

from matching.benchmark import Benchmark, Trial
from matching.checker import Outcomes, validate
from matching.costs import UNASSIGNED, CostMatrices, Plans, cost_matrices, plans_from_columns
from matching.datasets.dataset import Dataset, Recipe, SplitSizes, generate_shard
from matching.datasets.fleet_settings import FleetSettings
from matching.datasets.generator import generate_instances
from matching.datasets.presets import PRESETS
from matching.datasets.splits import split_trips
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
