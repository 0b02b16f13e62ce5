"""Exam timetabling: the problem, its files, its checker, and the compiled costs and moves."""

from sim.exams.calendar import Period
from sim.exams.checker import check
from sim.exams.files.loading import check_file, load
from sim.exams.files.rules import Rules
from sim.exams.problem import Enrolments, ExamProblem
from sim.exams.timetable import Timetable

__all__ = [
    "Enrolments",
    "ExamProblem",
    "Period",
    "Rules",
    "Timetable",
    "check",
    "check_file",
    "load",
]
