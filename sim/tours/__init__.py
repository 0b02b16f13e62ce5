"""Shortest tours, symmetric or not: `solve(load("berlin52.tsp")).summary()`."""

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
