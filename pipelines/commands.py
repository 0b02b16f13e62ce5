"""The commands that take a config file: `heuray run` and `heuray tune`."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError, read_settings
from pipelines.config import RunConfig
from pipelines.console import emit
from pipelines.options import Json, OnRay, OptionalSeed, Out, Reading, Resume
from pipelines.run import run_pipeline, stored_config
from pipelines.run_folder import chosen_folder
from pipelines.study_commands import exit_unless_met
from pipelines.tune.sweep_run import run_sweep


class RunOptions(OnRay):
    """The options that both commands have."""

    out: Out = None
    resume: Resume = False
    seed: OptionalSeed = None
    as_json: Json = False

    def config_and_folder(self, path: Path | None) -> tuple[RunConfig, str]:
        """The config with these options applied, and the folder to run it into."""
        out = chosen_folder(self.out, self.resume)
        config = stored_config(out) if self.resume and not path else read_settings(path, RunConfig)
        ray = config.ray.override(address=self.address, workers=self.workers)
        return config.override(seed=self.seed, ray=ray), out


def run(
    options: RunOptions,
    reading: Reading,
    config: Annotated[
        Path | None, typer.Argument(help="A TOML config. Without one, the default stages are run.")
    ] = None,
    trips: Annotated[
        Path | None,
        typer.Option(
            help="A file of taxi trips. The matching stage reads it, or the rides stage if the "
            "run has no matching."
        ),
    ] = None,
) -> None:
    settings, out = options.config_and_folder(config)
    given = {"trips": trips, **vars(reading)}
    if files := {key: value for key, value in given.items() if value}:
        # Rides also need times and a fleet's size, so they get the file only without matching.
        reader = "matching" if "matching" in settings.stages else "rides"
        if reader not in settings.stages:
            raise InputError(
                "--trips, --column and --sheet feed the matching stage or else rides, which "
                f"{config} leaves out"
            )
        settings = settings.override(**{reader: settings.table(reader).override(**files)})
    summary, sections = run_pipeline(settings, out, options.resume)
    answers = (f"{section.title}: {section.answer}\n" for section in sections)
    emit(summary, options.as_json, *answers, f"Report: {summary['report']}")
    exit_unless_met(*sections)


def tune(
    options: RunOptions,
    config: Annotated[
        Path,
        typer.Argument(
            help="A TOML config whose tune table names a learner and the settings to try."
        ),
    ],
) -> None:
    settings, out = options.config_and_folder(config)
    summary, section = run_sweep(settings, out, options.resume)
    emit(summary, options.as_json, section.answer, f"Report: {summary['report']}")
