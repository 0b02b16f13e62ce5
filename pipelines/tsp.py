"""The Python API for tours, as in `solve(load("stops.csv")).summary()`."""

from sim.tours import load, solve
from sim.tours import save_tour as save

__all__ = ["load", "save", "solve"]
