"""Exam timetabling: give each exam a period and rooms, so that no student has two at once.

- `problem` has the plain problem, and `room_problem` adds rooms and an office's other rules.
  `calendar` has their periods, and `objectives` what a student pays for two exams close together.
  `published` holds what was said of the earlier timetable, which a replan starts from.
- `constraints` gives the conflict graph and each exam's allowed periods as matrices.
- `checker` and `room_checker` judge a timetable without any of the search's code. Their result is
  the `Timetable` of `timetable`.
- `generator` makes up enrolments, `office_generator` a whole office's files, and `universities`
  varied problems on which to train the search's control.
- `files/` reads problems and timetables, `engine/` searches, `infeasibility/` explains a failure,
  and `notices/` works out what each student must be told.
"""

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
