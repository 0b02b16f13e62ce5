"""A timetable as tables: by exam, and by student."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sim.exams import Timetable


def exam_columns(timetable: Timetable) -> dict[str, Any]:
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


def student_columns(timetable: Timetable) -> dict[str, Any]:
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
