"""The matching commands that make data sets, train and compare."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError, read_settings
from matching import Dataset
from pipelines.config import RunConfig
from pipelines.matching import generation
from pipelines.matching.description import MatchingDescription
from pipelines.matching.methods import find_models, runnable
from pipelines.matching.settings import MatchingSettings
from pipelines.options import (
    Address,
    Common,
    Config,
    MaybeOnRay,
    OnRay,
    Page,
    Reading,
    Resume,
    Roads,
    listed,
)
from pipelines.report import check_page_path
from pipelines.run_folder import RunFolder, check_folder
from pipelines.study_commands import NetworkOptions, run_evaluation, train_network

TRAINING_FOLDER = "training"
TESTED_AGAINST = ("greedy", "jvc")  # by `train`


def generate(
    tables: Reading,
    ray: OnRay,
    common: Common,
    out: Annotated[str, typer.Option(help="A new folder for the data set.")],
    trips: Annotated[
        Path | None, typer.Option(help="A trip file of any city. By default, a synthetic city.")
    ] = None,
    zones: Annotated[
        Path | None, typer.Option(help="The taxi zones' shapefile or GeoJSON, for later trips.")
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/06/2015, if in doubt."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Such as Europe/London, for Unix times or times in UTC.")
    ] = None,
    stations: Annotated[
        Path | None, typer.Option(help="A table of real stations. By default they are drawn.")
    ] = None,
    roads: Roads = None,
    distance: Annotated[
        str | None, typer.Option(help="great-circle (the default), grid, or roads (with --roads).")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="thesis-2, thesis-3, low-charge, batch-50 or batch-500.")
    ] = None,
    count: Annotated[int | None, typer.Option(min=3, help="Instances in all splits.")] = None,
    config: Config = None,
    resume: Resume = False,
) -> None:
    settings = read_settings(config, MatchingSettings, "matching")
    if preset and settings.preset not in (None, preset):
        raise InputError(f"{config} has the preset {settings.preset}, and --preset is {preset}")
    settings = settings.override(
        trips=trips,
        zones=zones,
        day_first=day_first,
        timezone=timezone,
        stations=stations,
        roads=roads,
        **vars(tables),
        preset=preset,
        rules=settings.rules.override(distance=distance),
    )
    if count is not None:
        settings = settings.override(instances=settings.instances.with_total(count))
    check_folder(out, resume)
    sources = generation.read_sources(settings, common.seed)
    record = RunConfig.of("matching", settings, common.seed)
    with (
        ray.connect() as pool,
        RunFolder.open(out, record, resume) as run,
    ):
        dataset = generation.generate_dataset(sources, pool, run.path)
    summary = {"folder": run.shown(str(dataset.folder)), **generation.dataset_summary(dataset)}
    common.emit(summary, generation.describe_dataset(dataset), f"Data set: {summary['folder']}")


def train(
    training: NetworkOptions,
    common: Common,
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="One or more folders made by `generate`.")
    ],
    method: Annotated[str, typer.Option(help="The network: pgn or pgn-paper.")] = "pgn",
    out: Annotated[
        str | None,
        typer.Option(help=f"A new folder for the run. By default DIR/{TRAINING_FOLDER}/METHOD."),
    ] = None,
    config: Config = None,
    resume: Resume = False,
    address: Address = None,
) -> None:
    learner = read_settings(config, MatchingSettings, "matching").learner_of(method)
    learner = learner.override(**training)
    datasets = [Dataset.open(folder.absolute()) for folder in folders]
    table = MatchingSettings.of_training(datasets[0].recipe, learner)
    tested = table.override(methods=(method, *TESTED_AGAINST))
    train_network(
        "matching",
        MatchingDescription(tested, common.seed, datasets),
        RunConfig.of("matching", table, common.seed),
        out or folders[0] / TRAINING_FOLDER / method,
        resume,
        address,
        common,
        inputs=[each.manifest for each in datasets],
    )


def evaluate(
    ray: MaybeOnRay,
    common: Common,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder made by `generate`.")],
    methods: Annotated[
        str | None,
        typer.Option(help="Such as pgn,greedy,jvc,cbc. By default, all the built-in ones."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(help="A trained network. By default the one trained in DIR, or the shipped."),
    ] = None,
    out: Page = None,
) -> None:
    named = listed(methods and methods.lower())
    chosen = MatchingSettings().override(methods=named).methods
    dataset = Dataset.open(folder)
    check_page_path(out)
    models = find_models(folder / TRAINING_FOLDER, model)
    chosen = chosen if named else tuple(runnable(chosen, models))
    problem = MatchingDescription(MatchingSettings(methods=chosen), common.seed, [dataset], models)
    run_evaluation(problem, ray, common, out)
