"""Exam timetables: `solve(load("enrolments.csv", periods=18)).summary()`."""

from pipelines.lazy import lazy_names

__getattr__ = lazy_names(
    __name__,
    load="sim.exams:load",
    solve="pipelines.exams.solving:solve",
    save="pipelines.exams.outputs:save",
)
