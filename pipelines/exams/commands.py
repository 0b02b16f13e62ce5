"""`heuray exams`. Each command imports what it needs, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer

from data import NoResultError, reading
from pipelines.console import (
    Address,
    Column,
    Json,
    Seed,
    Sheet,
    Workers,
    emit,
    emit_section,
    listed,
    progress,
)

app = typer.Typer(help="Make and check exam timetables.")

File = Annotated[
    Path, typer.Argument(help="Enrolments: a table of student and exam, or a Toronto .stu file.")
]
Periods = Annotated[int | None, typer.Option(help="How many, if there is no calendar.")]
Seats = Annotated[int | None, typer.Option(help="In each period, if there is no calendar.")]
Calendar = Annotated[
    Path | None, typer.Option(help="A table of date, start, minutes, and any seats.")
]
Objective = Annotated[
    str | None, typer.Option(help="proximity, seats, or calendar (the default with a calendar).")
]
Durations = Annotated[Path | None, typer.Option(help="A table of exam and minutes.")]
Pins = Annotated[Path | None, typer.Option(help="A table of exam and period, or date and start.")]
Forbidden = Annotated[Path | None, typer.Option(help="Like --pins, but times to keep away from.")]
Seconds = Annotated[float | None, typer.Option(help="How long to search.")]
Steps = Annotated[int | None, typer.Option(help="Moves to try; a seed then repeats exactly.")]


@app.command()
def solve(
    file: File,
    out: Annotated[Path, typer.Option(help="The timetable. Two more files are written beside it.")],
    periods: Periods = None,
    seats: Seats = None,
    calendar: Calendar = None,
    objective: Objective = None,
    durations: Durations = None,
    pins: Pins = None,
    forbidden: Forbidden = None,
    earlier: Annotated[Path | None, typer.Option(help="A timetable to keep close to.")] = None,
    change_points: Annotated[
        int | None, typer.Option(help="Move an exam from there if that saves this many points.")
    ] = None,
    seconds: Seconds = None,
    steps: Steps = None,
    method: Annotated[
        str, typer.Option(help="Such as rl1-gd, or parts joined by +, as in rl1+late.")
    ] = "default",
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Chains of search. By default, one per CPU.")
    ] = None,
    columns: Column = None,
    sheet: Sheet = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Search for a timetable. Ctrl-C stops early, and keeps the best."""
    from pipelines.exams import solving
    from pipelines.exams.outputs import Outputs, save
    from pipelines.exams.page import why_invalid
    from sim.exams import load

    files = {
        "calendar": calendar,
        "durations": durations,
        "pins": pins,
        "forbidden": forbidden,
        "earlier": earlier,
    }
    Outputs.check(out, [file, *filter(None, files.values())])
    chosen = solving.Method.named(method)
    problem = load(
        file,
        periods=periods,
        seats=seats,
        objective=objective,
        change_points=change_points,
        columns=columns,
        sheet=sheet,
        **files,
    )
    Outputs.check_fit(out, problem)
    with progress("Searching", 100) as update:

        def show(share: float, cost: float | None) -> None:
            update(round(100 * share), "none valid yet" if cost is None else f"cost {cost:,.6g}")

        solution = solving.solve(
            problem, chosen, seed, seconds=seconds, steps=steps, workers=workers, on_progress=show
        )
    outputs = save(out, solution)
    paths = [f"{name.capitalize()}: {path}" for name, path in outputs._asdict().items()]
    emit(solution.summary() | outputs._asdict(), as_json, solution.timetable.verdict(), *paths)
    if not solution.timetable.feasible:
        raise NoResultError(f"{why_invalid(solution)} The best attempt is {outputs.timetable}")


@app.command()
def check(
    file: File,
    timetable: Annotated[Path, typer.Argument(help="A table of exam and period, or a .sol file.")],
    periods: Periods = None,
    seats: Seats = None,
    calendar: Calendar = None,
    objective: Objective = None,
    durations: Durations = None,
    pins: Pins = None,
    forbidden: Forbidden = None,
    columns: Column = None,
    sheet: Sheet = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Check a timetable student by student, and give its cost."""
    from sim.exams import check_file

    files = {"calendar": calendar, "durations": durations, "pins": pins, "forbidden": forbidden}
    checked = check_file(
        file,
        timetable,
        periods=periods,
        seats=seats,
        objective=objective,
        columns=columns,
        sheet=sheet,
        **files,
    )
    summary = checked.summary()
    emit(summary, as_json, checked.verdict(), *summary["faults"][1:])
    if not checked.feasible:
        raise NoResultError(checked.faults[0].words)


@app.command()
def compare(
    instances: Annotated[
        list[str] | None, typer.Argument(help="Files of enrolments. By default, generated ones.")
    ] = None,
    methods: Annotated[
        str | None, typer.Option(help="By default, ours and the paper's four.")
    ] = None,
    trials: Annotated[int | None, typer.Option(help="Of each method on each instance.")] = None,
    steps: Steps = None,
    seconds: Seconds = None,
    periods: Periods = None,
    calendar: Calendar = None,
    objective: Objective = None,
    out: Annotated[Path | None, typer.Option(help="An .html page with the charts.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="A TOML config; its exams table is used.")
    ] = None,
    columns: Column = None,
    sheet: Sheet = None,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Rank methods over instances and seeds, on Ray."""
    from cluster import RaySettings, connect
    from data import read_settings
    from pipelines.exams import stage
    from pipelines.exams.settings import ExamSettings
    from pipelines.report import check_page_path

    check_page_path(out)
    settings = read_settings(config, ExamSettings, "exams").override(
        instances=instances or None,
        methods=listed(methods),
        trials=trials,
        steps=steps,
        seconds=seconds,
        periods=periods,
        calendar=calendar,
        objective=objective,
    )
    with reading(columns, sheet):
        prepared = stage.prepare(settings, seed)
    with connect(RaySettings(address=address, workers=workers)) as pool:
        section = stage.compare(prepared, pool, seed)
    emit_section(section, out, as_json)
