"""`heuray matching`. Each command imports what it needs, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.console import Address, Json, Resume, Seed, emit, emit_section, listed
from pipelines.matching.generate_command import generate
from pipelines.matching.solve_command import solve

app = typer.Typer(help="Match vehicles to ride requests and stations.")

Config = Annotated[Path | None, typer.Option(help="A TOML config; its matching table is used.")]

TRAINING_FOLDER = "training"


app.command()(generate)
app.command()(solve)


@app.command()
def train(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="One or more folders made by `generate`.")
    ],
    method: Annotated[str, typer.Option(help="The network: pgn or pgn-paper.")] = "pgn",
    out: Annotated[
        str | None,
        typer.Option(help=f"A new folder for the run. By default DIR/{TRAINING_FOLDER}/METHOD."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Gradient steps.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda, or auto (the default).")] = None,
    config: Config = None,
    resume: Resume = False,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="More than one train together, on Ray Train.")
    ] = None,
) -> None:
    """Train a pointer network on one or more data sets."""
    from data import read_settings
    from matching import Dataset
    from pipelines.config import RunConfig
    from pipelines.matching.settings import MatchingSettings

    settings = read_settings(config, MatchingSettings, "matching").training_of(method)
    settings = settings.override(steps=steps, device=device, workers=workers)
    datasets = [Dataset.open(folder.absolute()) for folder in folders]
    table = MatchingSettings.of_training(datasets[0].recipe, settings)
    record = RunConfig.of("matching", table, seed)

    from matching.networks import FleetTask
    from pipelines.network_training import train_alone

    place = out or folders[0] / TRAINING_FOLDER / method
    task, inputs = FleetTask(datasets, settings), [each.manifest for each in datasets]
    summary, words = train_alone(method, task, record, place, resume, address, inputs)
    emit(summary, as_json, words)


@app.command()
def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder made by `generate`.")],
    methods: Annotated[
        str | None,
        typer.Option(help="Such as pgn,greedy,jvc,cbc. By default, all the built-in ones."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(help="A trained network. By default the one trained in DIR, or the shipped."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="An .html page with the charts.")] = None,
    seed: Seed = 0,  # accepted like everywhere else; the methods that draw have fixed seeds
    as_json: Json = False,
) -> None:
    """Compare methods on the test instances: gap, shortfall, feasibility and time."""
    from matching import Dataset
    from pipelines.matching.evaluation import evaluate_methods
    from pipelines.matching.methods import find_models, runnable
    from pipelines.matching.section import evaluation_section
    from pipelines.matching.settings import MatchingSettings
    from pipelines.report import check_page_path

    named = listed(methods and methods.lower())
    chosen = MatchingSettings().override(methods=named).methods
    dataset = Dataset.open(folder)
    check_page_path(out)
    models = find_models(folder / TRAINING_FOLDER, model)
    evaluation = evaluate_methods(dataset, chosen if named else runnable(chosen, models), models)
    emit_section(evaluation_section(dataset, evaluation, models), out, as_json)
