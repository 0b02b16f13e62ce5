"""Exam timetables: `solve(load("enrolments.csv", periods=18)).summary()`."""

from pipelines.api import public
from pipelines.exams import outputs, solving
from sim import exams

__all__ = ["load", "save", "solve"]

load = public(exams.load)
solve = public(solving.solve)
save = public(outputs.save)
