"""Explanations of why a problem has no valid timetable.

- `causes` looks for a proof by counting, such as too few seats or a clique of clashing exams.
- `conflicts` looks for a proof by constraint propagation, and gives the few rules that conflict.
- `obstacles` serves when there is no proof. It finds the kinds of rule that stop the search.
"""
