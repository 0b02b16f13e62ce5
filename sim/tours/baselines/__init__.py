"""The classical methods that the networks are compared with. Each solves a batch of `Graphs`.

- `search` has nearest neighbour, local search and iterated local search.
- `moves` has the 2-opt and Or-opt moves that those searches make.
- `exact` proves an optimum with an integer programme.
- `or_tools` calls the routing solver of OR-Tools.
"""
