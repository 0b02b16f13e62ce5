"""Search on a user's own problem, of which nothing is known beforehand.

- `searcher` adds to the usual chain what such a problem needs: a pilot, and checks on its moves.
- `pilot` finds the temperatures from a short descent.
- `plain` and `kernels` run and time the moves of the two forms of problem.
- `solving` runs a chain on each worker.
"""

from rl.search.own.solving import MoveRecord, OwnResult, searcher_for, solve

__all__ = ["MoveRecord", "OwnResult", "searcher_for", "solve"]
