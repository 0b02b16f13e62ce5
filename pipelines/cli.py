"""The `heuray` command. Subcommands import their heavy libraries only when they run."""

import logging
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from data import InputError, NoResultError
from pipelines.console import (
    Address,
    Column,
    Json,
    LogToStderr,
    Out,
    Resume,
    Seed,
    Sheet,
    Workers,
    emit,
    log,
    stderr,
)
from pipelines.exams.commands import app as exams
from pipelines.matching.commands import app as matching
from pipelines.terminal.commands import app as terminal
from pipelines.tsp.commands import app as tsp

if TYPE_CHECKING:
    from pipelines.config import RunConfig

ConfigSeed = Annotated[int | None, typer.Option(min=0, help="Seed of every random draw.")]

app = typer.Typer(
    help="Learn heuristics on Ray, and measure how good they are.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(terminal, name="terminal", no_args_is_help=True)
app.add_typer(matching, name="matching", no_args_is_help=True)
app.add_typer(tsp, name="tsp", no_args_is_help=True)
app.add_typer(exams, name="exams", no_args_is_help=True)


@app.command()
def run(
    config: Annotated[Path | None, typer.Argument(help="A TOML config.")] = None,
    out: Out = None,
    trips: Annotated[Path | None, typer.Option(help="A trip file for the matching stage.")] = None,
    columns: Column = None,
    sheet: Sheet = None,
    resume: Resume = False,
    seed: ConfigSeed = None,
    as_json: Json = False,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Run a config's stages: train, choose on validation, test, and write a report."""
    from pipelines.run import run_pipeline

    settings, out = _config_and_folder(config, out, resume, seed, address, workers)
    files = {"trips": trips, "columns": columns or None, "sheet": sheet or None}
    if any(files.values()) and "matching" not in settings.stages:
        raise InputError(
            f"--trips, --column and --sheet feed the matching stage, which {config} leaves out"
        )
    settings = settings.override(matching=settings.matching.override(**files))
    summary, sections = run_pipeline(settings, out, resume)
    answers = (f"{section.title}: {section.answer}\n" for section in sections)
    emit(summary, as_json, *answers, f"Report: {summary['report']}")


@app.command()
def tune(
    config: Annotated[Path, typer.Argument(help="A TOML config with a tune table.")],
    out: Out = None,
    resume: Resume = False,
    seed: ConfigSeed = None,
    as_json: Json = False,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Search a learner's settings on Ray Tune, and write the best config."""
    from pipelines.tune.study import run_sweep

    settings, out = _config_and_folder(config, out, resume, seed, address, workers)
    summary, section = run_sweep(settings, out, resume)
    emit(summary, as_json, section.answer, f"Report: {summary['report']}")


@app.command()
def bench(
    name: Annotated[
        str | None, typer.Argument(help="One benchmark; the quick ones by default.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure speed and memory, each beside its baseline."""
    from pipelines.bench import as_table, run_benchmarks

    results = run_benchmarks(name, seed)
    emit(results, as_json, *(as_table(*result) for result in results.items()))


def _config_and_folder(
    config: Path | None,
    out: str | None,
    resume: bool,
    seed: int | None,
    address: str | None,
    workers: int | None,
) -> tuple["RunConfig", str]:
    from data import read_settings
    from pipelines.config import RunConfig
    from pipelines.run import stored_config
    from pipelines.run_folder import chosen_folder

    out = chosen_folder(out, resume)
    settings = stored_config(out) if resume and not config else read_settings(config, RunConfig)
    ray = settings.ray.override(address=address, workers=workers)
    return settings.override(seed=seed, ray=ray), out


def main() -> None:
    logging.captureWarnings(True)  # a library's warning may quote a user's text
    for each in (log, logging.getLogger("py.warnings")):
        each.handlers, each.propagate = [LogToStderr()], False
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that Ray is shut down
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        app()
    except (InputError, OSError) as error:
        stderr.print(f"error: {error}")
        sys.exit(2)
    except NoResultError as error:
        stderr.print(f"no result: {error}")
        sys.exit(1)
