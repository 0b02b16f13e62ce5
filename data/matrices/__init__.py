"""Matrices of costs or distances, and lists of pairs with their costs.

- `reader` has `read_matrix`, and turns cells into numbers.
- `layout` finds the matrix within a sheet, and `labels` decides which of its sides are labels.
- `checks` refuses numbers that are probably not costs, such as a row of totals.
- `outline` is a fast path for large, regular matrices, and `json_rows` reads JSON.
- `pairs` reads a list of allowed pairs.

Throughout, `between_places` says that the matrix holds distances between places. It must then be
square with distinct labels, which settles cases that are ambiguous in a matrix of costs.
"""
