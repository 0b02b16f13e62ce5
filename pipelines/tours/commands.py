"""`heuray tsp solve` and `heuray tsp check`."""

from pathlib import Path
from typing import Annotated

import typer

from data import (
    check_output_path,
    check_table_fits,
    check_table_path,
    reading,
    table_source,
    written_together,
)
from pipelines.console import watched_progress
from pipelines.options import Common, MatrixReading, Options
from pipelines.run_folder import default_folder
from pipelines.tours.picture import save_picture
from sim import tours
from sim.tours.files.loading import read_problem, with_ends
from sim.tours.methods import DEFAULT_METHOD

ProblemFile = Annotated[
    Path, typer.Argument(help="TSPLIB, or a table of points, links or distances.")
]


class Ends(Options):
    """Where a tour starts and ends. These are also arguments of `load`."""

    start: Annotated[str | None, typer.Option(help="The first stop's name.")] = None
    end: Annotated[
        str | None, typer.Option(help="The last stop's name; the tour does not return.")
    ] = None
    open: Annotated[bool, typer.Option("--open", help="Do not return to the start.")] = False


def solve(
    ends: Ends,
    tables: MatrixReading,
    common: Common,
    file: ProblemFile,
    method: Annotated[
        str,
        typer.Option(
            help="Such as evolution, exact, network, network+local-search, "
            "nearest-neighbour or or-tools."
        ),
    ] = DEFAULT_METHOD,
    seconds: Annotated[
        float | None,
        typer.Option(help="How long evolution searches. By default it stops by itself."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Threads. By default, one per CPU.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A trained network.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The tour, as a table or .tour; by default in a new folder in runs/."),
    ] = None,
) -> None:
    out = out or default_folder() / "tour.csv"
    check_table_path(out, file, also=".tour")
    picture = out.with_name(f"{out.stem}-picture.png")
    check_output_path(picture, file)
    problem = tours.load(file, **vars(ends), **vars(tables))
    check_table_fits(out, len(problem.names), problem.names)
    done_pct = 0

    def on_progress(share: float, _length: float) -> None:
        nonlocal done_pct
        done_pct = round(100 * share)

    with watched_progress("Searching", 100, lambda: done_pct):
        tour = tours.solve(
            problem,
            method,
            common.seed,
            model,
            seconds=seconds,
            workers=workers,
            on_progress=on_progress,
        )
        done_pct = 100
    with written_together():
        tours.save_tour(out, tour)
        save_picture(picture, tour)
    common.emit(
        tour.summary() | {"method": method, "out": out, "picture": picture},
        tour.verdict(),
        f"Tour: {out}\nPicture: {picture}",
    )


def check(
    ends: Ends,
    tables: MatrixReading,
    common: Common,
    file: ProblemFile,
    tour_file: Annotated[Path, typer.Argument(metavar="TOUR", help="A .tour file, or a table.")],
) -> None:
    with reading(**vars(tables)) as choices:
        problem = read_problem(table_source(file, "stops", choices))
        problem = with_ends(problem, ends.start, ends.end, ends.open)
        tour = tours.load_tour(tour_file, problem, choices)
    checked = [f"it visits each of the {len(tour.nodes):,} stops once", "it uses no forbidden link"]
    if problem.fixed:
        checked.append("it uses every fixed edge")
    common.emit(
        tour.summary() | {"checked": checked},
        f"The tour is valid: {', and '.join(checked)}. "
        f"As a {tour.kind}, its length is {tour.length_in_words}.",
    )
