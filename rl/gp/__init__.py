"""Genetic programming of scoring formulas, on DEAP."""
