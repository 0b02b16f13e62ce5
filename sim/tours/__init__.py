"""The travelling salesman problem, symmetric or not: `solve(load("berlin52.tsp")).summary()`.

A problem comes in two forms. A `TourProblem` is one user's problem, with names, forbidden links and
perhaps a path's ends. `Graphs` is a batch of plain distance matrices, for training and comparing.

- `problem` and `graphs` define these two, and `generator` draws random graphs.
- `checker` has `Tour`, which is valid by construction.
- `methods` turns a method's name into a solver, and has `solve`.
- `files` reads problems, and reads and writes tours.
- `evolution` is the default search, and `baselines` has the other classical methods.
- `networks` has the neural networks, and `settings` says how they are trained.
"""

from sim.tours.checker import Tour, check
from sim.tours.files import load, load_tour, save_tour
from sim.tours.generator import generate_graphs
from sim.tours.graphs import Graphs, TourSolver, gaps_pct
from sim.tours.methods import method_names, solve, tour_solver
from sim.tours.problem import TourProblem

__all__ = [
    "Graphs",
    "Tour",
    "TourProblem",
    "TourSolver",
    "check",
    "gaps_pct",
    "generate_graphs",
    "load",
    "load_tour",
    "method_names",
    "save_tour",
    "solve",
    "tour_solver",
]
