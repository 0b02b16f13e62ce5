"""Local search on a user's own problem: `solve(load("problem.py"), seconds=10).solution`.

- `solving` runs one search, and `outputs` writes its solution and its report.
- `settings` has the `[search]` table of a config, and `description` fits it to the study's driver,
  which compares methods and lets a sweep tune one.
- `commands` has `heuray search`.
"""

from pipelines.search import outputs, solving
from sim.search import read_search

__all__ = ["load", "save", "solve"]

load = read_search
solve = solving.solve
save = outputs.save
