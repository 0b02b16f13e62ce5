"""The files that `exams solve` writes."""

import filecmp
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from data import (
    InputError,
    atomic_write,
    check_output_path,
    check_table_fits,
    write_table,
    written_together,
)
from pipelines.exams.calendars import write_calendars
from pipelines.exams.change_lists import change_columns, history_columns, notify_columns
from pipelines.exams.notice import write_notice
from pipelines.exams.office_report import timetable_section
from pipelines.exams.solving import Solution
from pipelines.exams.timetable_columns import exam_columns, seat_columns, student_columns
from pipelines.report import write_report
from sim.exams import ExamProblem
from sim.exams.files.itc import ITC2007, SOLUTION_SUFFIXES, sln_text
from sim.exams.room_problem import RoomProblem


class Outputs(NamedTuple):
    """The paths of one timetable's files. None marks a file that this timetable does not have."""

    timetable: Path
    students: Path | None = None
    report: Path | None = None
    printable: Path | None = None
    seats: Path | None = None
    changes: Path | None = None
    calendar: Path | None = None
    student_calendars: Path | None = None
    notify: Path | None = None
    history: Path | None = None

    @classmethod
    def beside(cls, out: Path, problem: ExamProblem, feasible: bool) -> Self:
        """An invalid attempt says so in its names, and has none of the files that are published."""
        stem = out.stem if feasible else f"{out.stem}-INVALID"
        if problem.objective == ITC2007:
            if out.suffix.lower() not in SOLUTION_SUFFIXES:
                raise InputError(f"{out}: the name of an ITC2007 solution ends in .sln or .sol")
            return cls(out.with_stem(stem))

        endings = {"students": f"students{out.suffix}", "report": "report.html"}
        if feasible:
            endings["printable"] = "print.html"
            if isinstance(problem, RoomProblem) and problem.rooms:
                endings["seats"] = f"seats{out.suffix}"
            if problem.has_dates:
                endings |= {"calendar": "exams.ics", "student_calendars": "calendars.zip"}
            if problem.earlier:
                endings |= {name: name + out.suffix for name in ("changes", "notify", "history")}
        others = {name: out.with_name(f"{stem}-{ending}") for name, ending in endings.items()}
        return cls(out.with_stem(stem), **others)

    @classmethod
    def check(cls, out: Path, problem: ExamProblem, inputs: Sequence[Path]) -> None:
        """Before the search, refuse a file that could not be written or would replace an input."""
        for feasible in (True, False):
            for path in cls.beside(out, problem, feasible).written().values():
                check_output_path(path, *inputs)
        if problem.objective == ITC2007:
            return
        enrolments = problem.enrolments
        texts = [*enrolments.exams, *enrolments.students, *enrolments.titles.values()]
        check_table_fits(out, len(enrolments.pairs), texts)

    def written(self) -> dict[str, Path]:
        return {name: path for name, path in self._asdict().items() if path}


def students_left_behind(out: Path, earlier: Path) -> Path | None:
    """The earlier timetable's list of students, if it still lies beside `out`.

    That happens when a user copies or renames `june.xlsx` to `old.xlsx`, so that the replan can
    be written to `june.xlsx` again.
    """
    beside_earlier = earlier.with_name(f"{earlier.stem}-students{earlier.suffix}")
    beside_out = out.with_name(f"{out.stem}-students{out.suffix}")
    if beside_earlier.exists() or not (beside_out.is_file() and earlier.is_file()):
        return None
    if out.exists() and not filecmp.cmp(out, earlier, shallow=False):
        return None  # the list belongs to another timetable
    return beside_out


def save(path: Path | str, solution: Solution) -> Outputs:
    """The timetable, and beside it the lists, pages and calendars: all of them, or none."""
    timetable = solution.timetable
    issued = datetime.now().astimezone()
    outputs = Outputs.beside(Path(path), timetable.problem, timetable.feasible)
    if not (outputs.students and outputs.report):  # an ITC2007 solution is a single file
        with atomic_write(outputs.timetable) as draft:
            draft.write_text(sln_text(timetable.periods, timetable.seatings))
        return outputs
    with written_together():
        write_table(outputs.timetable, exam_columns(timetable))
        write_table(outputs.students, student_columns(timetable))
        write_report(outputs.report, [timetable_section(solution, issued)])
        if outputs.printable:
            write_notice(outputs.printable, timetable, issued)
        if outputs.seats:
            write_table(outputs.seats, seat_columns(timetable))
        if outputs.changes and outputs.notify and outputs.history:
            write_table(outputs.changes, change_columns(timetable))
            write_table(outputs.notify, notify_columns(timetable))
            write_table(outputs.history, history_columns(timetable, issued))
        if outputs.calendar and outputs.student_calendars:
            write_calendars(outputs.calendar, outputs.student_calendars, timetable, issued)
    return outputs
