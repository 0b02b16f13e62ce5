"""The `heuray` command. Subcommands import their heavy libraries only when they run."""

import logging
import signal
import sys

import typer

from data import InputError
from pipelines.console import LogToStderr, log, stderr
from pipelines.matching.commands import app as matching

app = typer.Typer(
    help="Learn heuristics on Ray, and measure how good they are.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(matching, name="matching", no_args_is_help=True)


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
