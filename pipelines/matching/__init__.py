"""Ride matching: `solve(load("costs.csv")).summary()`."""

from matching import solving
from pipelines.api import public
from pipelines.matching import files

__all__ = ["load", "save", "solve"]

load = public(files.load)
solve = public(solving.solve)
save = public(files.save)
