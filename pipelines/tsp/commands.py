"""`heuray tsp`."""

from pathlib import Path
from typing import Annotated

import typer

from data import check_output_path, check_table_fits, check_table_path, reading, written_together
from pipelines.options import Common, MatrixReading, command
from pipelines.run_folder import default_folder
from pipelines.tsp.picture import save_picture
from sim import tours

app = typer.Typer()

Problem = Annotated[Path, typer.Argument(help="TSPLIB, or a table of points or of distances.")]


@command(app)
def solve(
    tables: MatrixReading,
    common: Common,
    file: Problem,
    method: Annotated[
        str,
        typer.Option(help="Or exact, network, network+local-search, nearest-neighbour, or-tools."),
    ] = "iterated-search",
    model: Annotated[Path | None, typer.Option(help="A trained network.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The tour, as a table or .tour; by default in a new folder in runs/."),
    ] = None,
) -> None:
    """Find a short tour, and write it with a picture."""
    out = out or default_folder() / "tour.csv"
    check_table_path(out, file, also=".tour")
    picture = out.with_name(f"{out.stem}-picture.png")
    check_output_path(picture, file)
    problem = tours.load(file, **vars(tables))
    check_table_fits(out, len(problem.names), problem.names)
    tour = tours.solve(problem, method, common.seed, model)
    with written_together():
        tours.save_tour(out, tour)
        save_picture(picture, tour)
    common.emit(
        tour.summary() | {"method": method, "out": out, "picture": picture},
        f"{method} visits {len(tour.nodes):,} stops in a length of {tour.length:,.10g}.",
        f"Tour: {out}\nPicture: {picture}",
    )


@command(app)
def check(
    tables: MatrixReading,
    common: Common,
    file: Problem,
    tour_file: Annotated[Path, typer.Argument(metavar="TOUR", help="A .tour file, or a table.")],
) -> None:
    """Check that a tour visits every node once, and give its length."""
    with reading(**vars(tables)):
        tour = tours.load_tour(tour_file, tours.load(file))
    checked = [f"it visits each of the {len(tour.nodes):,} stops once", "it uses no forbidden link"]
    common.emit(
        tour.summary() | {"checked": checked},
        f"The tour is valid: {', and '.join(checked)}. Its length is {tour.length:,.10g}.",
    )
