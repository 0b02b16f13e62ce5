"""The study of hyper-heuristics on any problem that is solved by local search.

- `settings` has the budget of a search, and the methods to compare, as a user gives them.
- `trials` runs each method many times on one instance.
- `ranking` reports the methods' ranks, costs and convergence.
- `tuning` lets a sweep tune a method.
"""
