"""Selection hyper-heuristics for exams: `solve(sim.exams.load("hec-s-92.stu")).summary()`."""

from rl.exams.budget import Budget
from rl.exams.method import Method
from rl.exams.solving import Solution, solve

__all__ = ["Budget", "Method", "Solution", "solve"]
