"""A user's own search problem: a file with a start, a cost and some moves.

- `problem` has what both forms of such a file share.
- `plain` is the form in plain Python, where a move returns a new solution.
- `kernels` is the compiled form, where a move gives its change in cost.
- `reading` finds the form of a file, and tries it out.
"""

from sim.search.own.kernels import KernelSearch
from sim.search.own.plain import PlainSearch
from sim.search.own.problem import OwnSearch
from sim.search.own.reading import read_search

__all__ = ["KernelSearch", "OwnSearch", "PlainSearch", "read_search"]
