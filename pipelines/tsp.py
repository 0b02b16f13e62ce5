"""The Python API for tours, as in `solve(load("stops.csv")).summary()`."""

from sim import tours

__all__ = ["load", "save", "solve"]

load = tours.load
solve = tours.solve
save = tours.save_tour
