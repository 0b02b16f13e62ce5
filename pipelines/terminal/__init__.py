"""Truck dispatch: `solve(load("tasks.csv", "nodes.csv", trucks=14)).summary()`."""

from pipelines.api import public
from pipelines.terminal import dispatching
from sim.terminal import read_problem

__all__ = ["load", "save", "solve"]

load = public(read_problem)
solve = public(dispatching.solve)
save = public(dispatching.save)
