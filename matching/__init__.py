"""Matching vehicles to requests and stations. The networks, and torch, are in `.networks`."""

from matching.benchmark import Benchmark, Trial
from matching.costs import UNASSIGNED, CostMatrices, Plans, cost_matrices, plans_from_columns
from matching.dataset import Dataset, Recipe, SplitSizes, generate_shard, split_trips
from matching.gaps import comparable, gap_pct, is_short, short_pct
from matching.generator import FleetSettings, generate_instances
from matching.instances import Energy, Instances
from matching.rules import Rules
from matching.solvers import EXACT_SOLVERS, HEURISTICS, SOLVERS, Solver, solve_batch
from matching.synthetic_city import synthetic_trips
from matching.training_settings import TrainingSettings
from matching.validator import Outcomes, validate

__all__ = [
    "EXACT_SOLVERS",
    "HEURISTICS",
    "SOLVERS",
    "UNASSIGNED",
    "Benchmark",
    "CostMatrices",
    "Dataset",
    "Energy",
    "FleetSettings",
    "Instances",
    "Outcomes",
    "Plans",
    "Recipe",
    "Rules",
    "Solver",
    "SplitSizes",
    "TrainingSettings",
    "Trial",
    "comparable",
    "cost_matrices",
    "gap_pct",
    "generate_instances",
    "generate_shard",
    "is_short",
    "plans_from_columns",
    "short_pct",
    "solve_batch",
    "split_trips",
    "synthetic_trips",
    "validate",
]
