"""Ride matching: `solve(load("costs.csv")).summary()`."""

from matching import solving
from pipelines.matching import files

__all__ = ["load", "save", "solve"]

load = files.load
solve = solving.solve
save = files.save
