"""A day of ride-hailing: `solve(load("trips.csv", vehicles=300)).summary()`."""

from pipelines.api import public
from pipelines.rides import simulation
from sim.rides import files

__all__ = ["load", "save", "solve"]

load = public(files.load)
solve = public(simulation.solve)
save = public(simulation.save)
