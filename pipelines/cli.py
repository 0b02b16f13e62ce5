"""The `heuray` command. A subcommand's module is imported only when it is called."""

import logging
import signal
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import typer
from typer.core import TyperGroup

from data import InputError, NoResultError
from pipelines.console import LogToStderr, log, stderr
from pipelines.registry import PROBLEMS

# The package whose `commands` module has it, and its help.
COMMANDS = {
    "run": ("pipelines", "Run a config's stages: train, choose, test, and write a report."),
    "tune": ("pipelines", "Search a learner's settings on Ray Tune, and write the best config."),
    "train": ("pipelines.own", "Train a policy for a problem of your own, and test it."),
    "evaluate": ("pipelines.own", "Compare policies with the rules of a problem of your own."),
    "compare": ("pipelines.comparison", "Test the methods of runs or tables against each other."),
    "bench": ("pipelines.bench", "Measure speed and memory, each beside its baseline."),
}
HELP = {name: text for name, (_, text) in COMMANDS.items()} | PROBLEMS


class LazyGroup(TyperGroup):
    """Its commands are stand-ins with a line of help, until one is called."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in self.commands:
            real = _command(name) if name in COMMANDS else _problem_group(name, args[1:2])
            real.help, self.commands[name] = HELP[name], real
        return super().resolve_command(ctx, args)


def _command(name: str) -> Any:
    return typer.main.get_group(import_module(f"{COMMANDS[name][0]}.commands").app).commands[name]


def _problem_group(problem: str, called: list[str]) -> TyperGroup:
    """Study commands load every problem, so the others do not wait for them."""
    group = typer.Typer(name=problem, no_args_is_help=True)
    for module in (f"pipelines.{problem}.commands", f"pipelines.{problem}.study_commands"):
        if not set(called) & set(typer.main.get_group(group).commands) and find_spec(module):
            group.add_typer(import_module(module).app)
    return typer.main.get_group(group)


app = typer.Typer(
    cls=LazyGroup,
    help="Learn heuristics on Ray, and measure how good they are.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _name in filter(HELP.get, HELP):
    app.command(_name, help=HELP[_name])(lambda: None)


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
