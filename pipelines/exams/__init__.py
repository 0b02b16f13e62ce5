"""Exam timetables: `solve(load("enrolments.csv", periods=18)).summary()`.

To make one timetable, `commands` has `solve` and `check`, and `solving` runs the search. `outputs`
then writes the files, from `timetable_columns`, `change_lists`, `calendars`, the public `notice`
and the `office_report`. Those two pages share `day_tables`.

To study the search, `study_commands` has the other commands:

- `compare` ranks methods. `settings` has its config table, `description` and `experiment` fit it
  to the study's driver and to a sweep.
- `study` and `train` concern the search's control. See `control` and `control_section`.
"""

from pipelines.exams import outputs, solving
from sim import exams

__all__ = ["load", "save", "solve"]

load = exams.load
solve = solving.solve
save = outputs.save
