"""`heuray matching`. Each command imports what it needs, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.console import Address, Json, Seed, Workers, emit, log

app = typer.Typer(help="Match vehicles to ride requests and stations.")

DatasetFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder made by `generate`.")]
Config = Annotated[Path | None, typer.Option(help="A TOML config; its matching table is used.")]

TRAINING_FOLDER = "training"


@app.command()
def generate(
    out: Annotated[Path, typer.Option(help="A new folder for the data set.")],
    trips: Annotated[
        Path | None, typer.Option(help="A TLC file with coordinates. By default, a synthetic city.")
    ] = None,
    count: Annotated[int | None, typer.Option(min=3, help="Instances in all splits.")] = None,
    config: Config = None,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Build training, validation and test instances on Ray, as Parquet shards."""
    from cluster import RaySettings, connect
    from data import check_new_folder
    from pipelines.matching import generation
    from pipelines.matching.settings import read_matching_settings

    settings = read_matching_settings(config).override(trips=trips)
    if count is not None:
        settings = settings.override(instances=settings.instances.with_total(count))
    check_new_folder(out)
    prepared = generation.prepare(settings, seed)
    with connect(RaySettings(address=address, workers=workers)) as pool:
        dataset = generation.generate_dataset(prepared, pool, out)
    summary = {"folder": str(dataset.folder), **generation.dataset_summary(dataset)}
    emit(summary, as_json, generation.describe_dataset(dataset), f"Data set: {dataset.folder}")


@app.command()
def train(
    folder: DatasetFolder,
    out: Annotated[
        Path | None,
        typer.Option(help=f"A new folder for the run. By default DIR/{TRAINING_FOLDER}."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Gradient steps.")] = None,
    config: Config = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train the pointer generation network (PGN) on a data set."""
    from data import check_new_folder
    from matching import Benchmark, Dataset
    from pipelines.matching.numbers import percent
    from pipelines.matching.settings import MatchingConfig, read_matching_settings
    from pipelines.run_folder import RunFolder

    settings = read_matching_settings(config).training.override(steps=steps)
    dataset = Dataset.open(folder)
    out = out or folder / TRAINING_FOLDER
    check_new_folder(out)
    validation = Benchmark(dataset.read("validation"), dataset.recipe.rules)

    from pipelines.matching.training import train_network

    record = MatchingConfig.of_training(dataset.recipe, settings)
    run = RunFolder.create(out, record, seed, inputs=[dataset.manifest])
    training = train_network(dataset, validation, settings, run)
    pgn, greedy = training.best.metrics, training.greedy
    emit(
        training.summary(),
        as_json,
        f"On validation, the checkpoint of step {training.best.step:,} has a gap of "
        f"{percent(pgn['gap_pct'])} and is short on {percent(pgn['short_pct'])} of instances "
        f"(greedy: {percent(greedy['gap_pct'])} and {percent(greedy['short_pct'])}).",
        f"Model: {training.model}",
    )


@app.command()
def evaluate(
    folder: DatasetFolder,
    methods: Annotated[
        str | None,
        typer.Option(help="Some of pgn,pgn-top-k,greedy,hungarian,jvc,cbc. By default, all."),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help=f"A trained network. By default DIR/{TRAINING_FOLDER}'s.")
    ] = None,
    seed: Seed = 0,  # accepted like everywhere else, though no method here draws at random
    as_json: Json = False,
) -> None:
    """Compare methods on the test instances: gap, shortfall, feasibility and time."""
    from data import InputError
    from matching import SOLVERS, Dataset
    from pipelines.matching.answer import answer
    from pipelines.matching.evaluation import evaluate_methods
    from pipelines.matching.exhibits import comparison_table
    from pipelines.matching.settings import MODEL_NAME, MatchingSettings

    named = None if methods is None else [name.strip().lower() for name in methods.split(",")]
    chosen = MatchingSettings().override(methods=named).methods
    dataset = Dataset.open(folder)
    trained = folder / TRAINING_FOLDER / MODEL_NAME
    if model is None and not trained.exists() and set(chosen) - set(SOLVERS):
        advice = f"there is no {trained}; run `heuray matching train {folder}`, or pass --model"
        if named:
            raise InputError(advice)
        log.info("The PGN is left out: %s", advice)
        chosen = tuple(SOLVERS)
    evaluation = evaluate_methods(dataset, chosen, model or trained)
    text = answer(evaluation, dataset.origin["source"])
    emit(dataset.origin | evaluation.summary(), as_json, text, comparison_table(evaluation))
