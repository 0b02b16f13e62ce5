"""The `heuray` command. Subcommands import their heavy libraries only when they run."""

import logging
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from data import InputError, NoResultError
from pipelines.console import Address, Json, LogToStderr, Seed, Workers, emit, log, stderr
from pipelines.exams.commands import app as exams
from pipelines.matching.commands import app as matching
from pipelines.terminal.commands import app as terminal
from pipelines.tsp.commands import app as tsp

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
    out: Annotated[Path | None, typer.Option(help="A new folder; one in runs/ by default.")] = None,
    trips: Annotated[
        Path | None, typer.Option(help="NYC taxi trips for the matching stage.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Seed of every random draw.")] = None,
    as_json: Json = False,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Train a truck dispatcher and a ride matcher, test them, and write a report."""
    from data import read_settings
    from pipelines.config import RunConfig
    from pipelines.run import run_pipeline
    from pipelines.run_folder import default_folder

    settings = read_settings(config, RunConfig)
    if trips and "matching" not in settings.stages:
        raise InputError(f"--trips feeds the matching stage, which {config} leaves out")
    settings = settings.override(
        seed=seed,
        ray=settings.ray.override(address=address, workers=workers),
        matching=settings.matching.override(trips=trips),
    )
    summary, sections = run_pipeline(settings, out or default_folder())
    answers = (f"{section.title}: {section.answer}\n" for section in sections)
    emit(summary, as_json, *answers, f"Report: {summary['report']}")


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


def main() -> None:
    log.addHandler(LogToStderr())
    log.setLevel(logging.INFO)
    log.propagate = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that Ray is shut down
    try:
        app()
    except (InputError, OSError) as error:
        stderr.print(f"error: {error}")
        sys.exit(2)
    except NoResultError as error:
        stderr.print(f"no result: {error}")
        sys.exit(1)
