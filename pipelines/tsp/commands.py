"""`heuray tsp`. Each command imports what it needs, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.console import (
    Address,
    Column,
    Json,
    Labels,
    Out,
    Resume,
    Seed,
    Sheet,
    Workers,
    emit,
    emit_section,
    listed,
)

app = typer.Typer(help="Find shortest tours, symmetric or not.")

Problem = Annotated[Path, typer.Argument(help="TSPLIB, or a table of points or of distances.")]
Config = Annotated[Path | None, typer.Option(help="A TOML config; its tsp table is used.")]


@app.command()
def solve(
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
    columns: Column = None,
    sheet: Sheet = None,
    labels: Labels = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find a short tour, and write it with a picture."""
    from data import check_output_path, check_table_fits, check_table_path, written_together
    from pipelines.run_folder import default_folder
    from pipelines.tsp.picture import save_picture
    from sim import tours

    out = out or default_folder() / "tour.csv"
    check_table_path(out, file, also=".tour")
    picture = out.with_name(f"{out.stem}-picture.png")
    check_output_path(picture, file)
    problem = tours.load(file, columns=columns, sheet=sheet, labels=labels)
    check_table_fits(out, len(problem.names), problem.names)
    tour = tours.solve(problem, method, seed, model)
    with written_together():
        tours.save_tour(out, tour)
        save_picture(picture, tour)
    emit(
        tour.summary() | {"method": method, "out": out, "picture": picture},
        as_json,
        f"{method} visits {len(tour.nodes):,} stops in a length of {tour.length:,.10g}.",
        f"Tour: {out}\nPicture: {picture}",
    )


@app.command()
def check(
    file: Problem,
    tour_file: Annotated[Path, typer.Argument(metavar="TOUR", help="A .tour file, or a table.")],
    columns: Column = None,
    sheet: Sheet = None,
    labels: Labels = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Check that a tour visits every node once, and give its length."""
    from data import reading
    from sim import tours

    with reading(columns, sheet, labels):
        tour = tours.load_tour(tour_file, tours.load(file))
    checked = [f"it visits each of the {len(tour.nodes):,} stops once", "it uses no forbidden link"]
    emit(
        tour.summary() | {"checked": checked},
        as_json,
        f"The tour is valid: {', and '.join(checked)}. Its length is {tour.length:,.10g}.",
    )


@app.command()
def train(
    method: Annotated[
        str, typer.Option(help="network, cbpn, dbpn, or a learner of the config.")
    ] = "network",
    out: Out = None,
    resume: Resume = False,
    steps: Annotated[int | None, typer.Option(min=1, help="Gradient steps.")] = None,
    activation: Annotated[str | None, typer.Option(help="Of cbpn and dbpn: relu or mish.")] = None,
    loss: Annotated[str | None, typer.Option(help="Of cbpn and dbpn: plain or aacel.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda, or auto (the default).")] = None,
    config: Config = None,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="More than one train together, on Ray Train.")
    ] = None,
) -> None:
    """Train a network on generated graphs."""
    from data import read_settings
    from pipelines.config import RunConfig
    from pipelines.run_folder import chosen_folder
    from pipelines.tsp.settings import TspSettings

    settings = (
        read_settings(config, TspSettings, "tsp")
        .training_of(method)
        .override(steps=steps, activation=activation, loss=loss, device=device, workers=workers)
    )
    record = RunConfig(seed=seed, stages=("tsp",), tsp=TspSettings(learners={method: settings}))

    from pipelines.network_training import train_alone
    from sim.tours.networks import TourTask

    out = chosen_folder(out, resume)
    summary, words = train_alone(method, TourTask(settings), record, out, resume, address)
    emit(summary, as_json, words)


@app.command()
def evaluate(
    methods: Annotated[
        str | None, typer.Option(help="Such as network,local-search. By default, all of them.")
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A trained network, named after its file; repeatable.")
    ] = None,
    kinds: Annotated[
        str | None,
        typer.Option(help="Of uniform, biased, grid and random; the first two by default."),
    ] = None,
    roads: Annotated[Path | None, typer.Option(help="A road network, to test stops on it.")] = None,
    nodes: Annotated[int | None, typer.Option(help="Of an instance; 20 by default.")] = None,
    count: Annotated[
        int | None, typer.Option(help="Instances of each kind; 1,000 by default.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="An .html page with the charts.")] = None,
    config: Config = None,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Compare methods on test graphs: the gap to the optimum, and time."""
    from cluster import RaySettings, connect
    from data import InputError, read_settings
    from data.snapshots import Snapshot
    from pipelines.report import check_page_path
    from pipelines.tsp.evaluation import chosen_solvers, test_graphs
    from pipelines.tsp.settings import TspSettings
    from pipelines.tsp.stage import Prepared, compare

    check_page_path(out)
    settings = read_settings(config, TspSettings, "tsp").override(
        methods=listed(methods), kinds=listed(kinds), roads=roads, nodes=nodes, test_instances=count
    )
    models = {path.stem: path for path in model or ()}
    if len(models) < len(model or ()):
        raise InputError(
            "two models have the same file name, so the table could not tell them apart"
        )
    chosen_solvers(settings, models, seed)
    prepared = Prepared(settings, test_graphs(settings, seed))
    with connect(RaySettings(address=address, workers=workers)) as pool:
        section = compare(prepared, models, pool, seed, lambda name: Snapshot())
    emit_section(section, out, as_json)
