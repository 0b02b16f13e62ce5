"""The three files that `exams solve` writes."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from data import check_table_fits, check_table_path, write_table, written_together
from pipelines.exams.page import timetable_section
from pipelines.exams.solving import Solution
from pipelines.report import check_page_path, write_report
from sim.exams import ExamProblem, Timetable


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
        write_table(outputs.timetable, _exam_columns(solution.timetable))
        write_table(outputs.students, _student_columns(solution.timetable))
        write_report(outputs.report, [timetable_section(solution)])
    return outputs


def _exam_columns(timetable: Timetable) -> dict[str, Any]:
    problem = timetable.problem
    exams = sorted(
        range(len(problem.exams)), key=lambda exam: problem.periods[timetable.periods[exam]].start
    )
    columns = _placed(timetable, exams) | {"students": problem.enrolments.sizes[exams]}
    if problem.earlier:
        moved = set(timetable.moved)
        columns["change"] = [
            "moved" if exam in moved else "" if exam in problem.earlier else "new" for exam in exams
        ]
    if not timetable.feasible:
        faults = defaultdict(list)
        for fault in timetable.faults:
            for exam in fault.exams:
                faults[exam].append(fault.words)
        columns["invalid"] = ["; ".join(faults[exam][:5]) for exam in exams]
    return columns


def _student_columns(timetable: Timetable) -> dict[str, Any]:
    problem = timetable.problem
    start = [problem.periods[period].start for period in timetable.periods]
    rows = [
        (student, exam)
        for student, exams in zip(
            problem.enrolments.students, problem.enrolments.by_student, strict=True
        )
        for exam in sorted(exams, key=start.__getitem__)
    ]
    return {
        "student": [student for student, _ in rows],
        **_placed(timetable, [exam for _, exam in rows]),
    }


def _placed(timetable: Timetable, exams: Sequence[int]) -> dict[str, Any]:
    problem, periods = timetable.problem, [timetable.periods[exam] for exam in exams]
    columns: dict[str, Any] = {"exam": [problem.exams[exam] for exam in exams]}
    if titles := problem.enrolments.titles:
        columns["title"] = [titles.get(name, "") for name in columns["exam"]]
    columns["period"] = periods
    if problem.periods_are_named:
        columns["period"] = [problem.periods[period].name for period in periods]
    for column, spelling in (
        {"date": "%Y-%m-%d", "start": "%H:%M"}.items() if problem.has_dates else ()
    ):
        spelt = [period.start.strftime(spelling) for period in problem.periods]
        columns[column] = [spelt[period] for period in periods]
    return columns
