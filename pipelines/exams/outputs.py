"""The three files that `exams solve` writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from data import check_table_fits, check_table_path, write_table, written_together
from pipelines.exams.columns import exam_columns, student_columns
from pipelines.exams.page import timetable_section
from pipelines.exams.solving import Solution
from pipelines.report import check_page_path, write_report
from sim.exams import ExamProblem


class Outputs(NamedTuple):
    timetable: Path
    students: Path
    report: Path

    @classmethod
    def beside(cls, out: Path, feasible: bool) -> Self:
        """An invalid attempt says so in its names, and so never replaces a valid timetable."""
        stem = out.stem if feasible else f"{out.stem}-INVALID"
        return cls(
            out.with_stem(stem),
            out.with_stem(f"{stem}-students"),
            out.with_name(f"{stem}-report.html"),
        )

    @classmethod
    def check(cls, out: Path, inputs: Sequence[Path]) -> None:
        check_table_path(out)
        for feasible in (True, False):
            outputs = cls.beside(out, feasible)
            check_table_path(outputs.timetable, *inputs)
            check_table_path(outputs.students, *inputs)
            check_page_path(outputs.report, *inputs)

    @staticmethod
    def check_fit(out: Path, problem: ExamProblem) -> None:
        enrolments = problem.enrolments
        texts = [*enrolments.exams, *enrolments.students, *enrolments.titles.values()]
        check_table_fits(out, len(enrolments.pairs), texts)


def save(path: Path | str, solution: Solution) -> Outputs:
    """The timetable, and beside it each student's exams and the page: all of them, or none."""
    outputs = Outputs.beside(Path(path), solution.timetable.feasible)
    with written_together():
        write_table(outputs.timetable, exam_columns(solution.timetable))
        write_table(outputs.students, student_columns(solution.timetable))
        write_report(outputs.report, [timetable_section(solution)])
    return outputs
