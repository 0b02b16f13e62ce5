"""A day of ride-hailing: `solve(load("trips.csv", vehicles=300)).summary()`."""

from pipelines.rides import simulation
from sim.rides import files

__all__ = ["load", "save", "solve"]

load = files.load
solve = simulation.solve
save = simulation.save
