"""Shortest tours, symmetric or not: `solve(load("berlin52.tsp")).summary()`."""

from matching.tours.files import load, load_tour, save_tour
from matching.tours.generator import generate_graphs
from matching.tours.graphs import Graphs, TourSolver, gaps_pct
from matching.tours.methods import method_names, solve, tour_solver
from matching.tours.problem import Tour, TourProblem

__all__ = [
    "Graphs",
    "Tour",
    "TourProblem",
    "TourSolver",
    "gaps_pct",
    "generate_graphs",
    "load",
    "load_tour",
    "method_names",
    "save_tour",
    "solve",
    "tour_solver",
]
