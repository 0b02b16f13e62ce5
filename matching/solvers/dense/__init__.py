"""Exact solvers for full cost matrices.

- `jvc` is the default and the fastest. Its vectorised inner loops are in `scans`.
- `hungarian` is the classic method, which serves as a baseline.
- `placing` decides for both of them whether rows or columns are placed one by one.
- `batch` solves many matrices with JVC, on several threads.
"""
