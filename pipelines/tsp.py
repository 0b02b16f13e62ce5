"""The Python API for tours, as in `solve(load("stops.csv")).summary()`."""

from pipelines.api import public
from sim import tours

__all__ = ["load", "save", "solve"]

load = public(tours.load)
solve = public(tours.solve)
save = public(tours.save_tour)
