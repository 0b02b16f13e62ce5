"""Heuristics for full cost matrices, which serve as baselines for the networks.

- `construction` builds a plan pair by pair: greedily, by k-regret, or by Vogel's method.
- `picking` chooses the next pair for all three.
- `search` improves such a plan by local search or tabu search.
"""
