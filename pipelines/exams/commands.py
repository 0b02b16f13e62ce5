"""`heuray exams solve` and `check`."""

from pathlib import Path
from typing import Annotated

import typer

from data import NoResultError, check_table_path
from pipelines.console import progress
from pipelines.exams import solving
from pipelines.exams.office_report import why_invalid
from pipelines.exams.outputs import Outputs, save, students_left_behind
from pipelines.options import Common, Reading
from pipelines.setting_options import Given, options_of
from pipelines.study.searches.settings import SearchLimits
from sim.exams import Rules, check_file, load
from sim.exams.files.itc import is_itc

File = Annotated[
    Path,
    typer.Argument(
        help="Enrolments: a table of student and exam, a Toronto .stu or an ITC2007 .exam file."
    ),
]


def solve(
    rules: Annotated[Given, options_of(Rules)],
    tables: Reading,
    common: Common,
    budget: Annotated[Given, options_of(SearchLimits, without=["work_s"])],
    file: File,
    out: Annotated[
        Path, typer.Option(help="The timetable. Lists and pages are written beside it.")
    ],
    method: Annotated[
        str, typer.Option(help="Such as rl1-gd, or parts joined by +, as in rl1+late.")
    ] = "default",
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Chains of search. By default, one per CPU.")
    ] = None,
) -> None:
    inputs = [file, *Rules.checked(rules).inputs]
    if not is_itc(file):
        check_table_path(out, *inputs)
    if "earlier" in rules and "earlier_students" not in rules:
        rules["earlier_students"] = students_left_behind(out, rules["earlier"])
    chosen = solving.Method.named(method)
    problem = load(file, **rules, **vars(tables))
    Outputs.check(out, problem, inputs)
    with progress("Searching", 100) as update:

        def show(share: float, cost: float | None) -> None:
            note = "none valid yet" if cost is None else f"cost with penalties {cost:,.6g}"
            update(round(100 * share), note)

        solution = solving.solve(
            problem, chosen, common.seed, **budget, workers=workers, on_progress=show
        )
    outputs = save(out, solution)
    written = outputs.written()
    paths = [f"{name.replace('_', ' ').capitalize()}: {path}" for name, path in written.items()]
    common.emit(solution.summary() | written, solution.timetable.verdict(), *paths)
    if not solution.timetable.feasible:
        raise NoResultError(f"{why_invalid(solution)} The best attempt is {outputs.timetable}")


def check(
    rules: Annotated[Given, options_of(Rules, without=["change_points"])],
    tables: Reading,
    common: Common,
    file: File,
    timetable: Annotated[
        Path, typer.Argument(help="A table of exam and period, or a .sol or .sln file.")
    ],
) -> None:
    checked = check_file(file, timetable, **rules, **vars(tables))
    summary = checked.summary()
    common.emit(summary, checked.verdict(), *summary["faults"][1:])
    if not checked.feasible:
        raise NoResultError(checked.faults[0].message)
