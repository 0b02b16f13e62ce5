"""`heuray tsp`."""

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
from pipelines.options import Common, MatrixReading
from pipelines.run_folder import default_folder
from pipelines.tours.picture import save_picture
from sim import tours
from sim.tours.files.loading import read_problem, with_ends
from sim.tours.methods import DEFAULT_METHOD

Problem = Annotated[Path, typer.Argument(help="TSPLIB, or a table of points, links or distances.")]
Start = Annotated[str | None, typer.Option(help="The first stop's name.")]
End = Annotated[str | None, typer.Option(help="The last stop's name; the tour does not return.")]
Open = Annotated[bool, typer.Option("--open", help="Do not return to the start.")]


def solve(
    tables: MatrixReading,
    common: Common,
    file: Problem,
    method: Annotated[
        str,
        typer.Option(help="Or exact, network, network+local-search, nearest-neighbour, or-tools."),
    ] = DEFAULT_METHOD,
    seconds: Annotated[float | None, typer.Option(help="How long to search.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Threads. By default, one per CPU.")
    ] = None,
    start: Start = None,
    end: End = None,
    is_open: Open = False,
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
    problem = tours.load(file, start=start, end=end, open=is_open, **vars(tables))
    check_table_fits(out, len(problem.names), problem.names)
    shares = [0.0]
    with watched_progress("Searching", 100, lambda: round(100 * shares[-1])):
        tour = tours.solve(
            *(problem, method, common.seed, model),
            seconds=seconds,
            workers=workers,
            on_progress=lambda share, _: shares.append(share),
        )
        shares.append(1)
    with written_together():
        tours.save_tour(out, tour)
        save_picture(picture, tour)
    common.emit(
        tour.summary() | {"method": method, "out": out, "picture": picture},
        tour.verdict(),
        f"Tour: {out}\nPicture: {picture}",
    )


def check(
    tables: MatrixReading,
    common: Common,
    file: Problem,
    tour_file: Annotated[Path, typer.Argument(metavar="TOUR", help="A .tour file, or a table.")],
    start: Start = None,
    end: End = None,
    is_open: Open = False,
) -> None:
    with reading(**vars(tables)) as choices:
        problem = read_problem(table_source(file, "stops", choices))
        tour = tours.load_tour(tour_file, with_ends(problem, start, end, is_open), choices)
    checked = [f"it visits each of the {len(tour.nodes):,} stops once", "it uses no forbidden link"]
    checked += ["it uses every fixed edge"] * bool(tour.problem.fixed)
    common.emit(
        tour.summary() | {"checked": checked},
        f"The tour is valid: {', and '.join(checked)}. "
        f"As a {tour.kind}, its length is {tour.length_in_words}.",
    )
