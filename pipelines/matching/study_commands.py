"""`heuray matching generate`, `train` and `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError, read_settings
from matching import Dataset
from pipelines.config import RunConfig
from pipelines.matching import generation
from pipelines.matching.dataset_settings import DatasetSettings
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
)
from pipelines.report import check_page_path
from pipelines.run_folder import RunFolder, check_folder
from pipelines.setting_options import Given, options_of
from pipelines.study_commands import NetworkOptions, run_evaluation, train_network

TRAINING_FOLDER = "training"  # in a data set's folder

# `train` ends with a short test against these methods. `evaluate` makes the full comparison.
TESTED_AGAINST = ("greedy", "jvc")


def generate(
    dataset_options: Annotated[Given, options_of(DatasetSettings)],
    tables: Reading,
    ray: OnRay,
    common: Common,
    out: Annotated[str, typer.Option(help="A new folder for the data set.")],
    distance: Annotated[
        str | None, typer.Option(help="great-circle (the default), grid, or roads (with --roads).")
    ] = None,
    count: Annotated[int | None, typer.Option(min=3, help="Instances in all splits.")] = None,
    config: Config = None,
    resume: Resume = False,
) -> None:
    settings = read_settings(config, MatchingSettings, "matching")
    preset = dataset_options.get("preset")
    if preset and settings.preset not in (None, preset):
        raise InputError(f"{config} has the preset {settings.preset}, and --preset is {preset}")
    rules = settings.rules.override(distance=distance)
    settings = settings.override(**dataset_options, **vars(tables), rules=rules)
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
    recorded = MatchingSettings.of_training(datasets[0].recipe, learner)
    tested = recorded.override(methods=(method, *TESTED_AGAINST))
    train_network(
        "matching",
        MatchingDescription(tested, common.seed, datasets),
        RunConfig.of("matching", recorded, common.seed),
        out or folders[0] / TRAINING_FOLDER / method,
        resume,
        address,
        common,
        inputs=[each.manifest for each in datasets],
    )


def evaluate(
    given: Annotated[Given, options_of(MatchingSettings, only=["methods"])],
    ray: MaybeOnRay,
    common: Common,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder made by `generate`.")],
    model: Annotated[
        Path | None,
        typer.Option(help="A trained network. By default the one trained in DIR, or the shipped."),
    ] = None,
    out: Page = None,
) -> None:
    settings = MatchingSettings()
    if "methods" in given:
        settings = settings.override(methods=[method.lower() for method in given["methods"]])
    dataset = Dataset.open(folder)
    check_page_path(out)
    models = find_models(folder / TRAINING_FOLDER, model)
    if "methods" not in given:
        settings = settings.override(methods=runnable(settings.methods, models))
    run_evaluation(MatchingDescription(settings, common.seed, [dataset], models), ray, common, out)
