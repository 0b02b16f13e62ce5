"""Genetic programming (GP) of the formulas that score candidates, on DEAP.

- `settings` has the config keys, and `training` the loop over generations.
- `trees` breeds formulas, and `fitness` measures their costs on the workers.
- `simplify` shortens the winner.
"""
