"""The `heuray` command. A subcommand's module is imported only when it is called."""

import atexit
import faulthandler
import gc
import logging
import signal
import sys
from collections.abc import Mapping
from importlib import import_module
from types import FrameType, ModuleType
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from data import InputError, NoResultError
from pipelines.console import BareFlags, LogToStderr, log, signs_of_life, stderr
from pipelines.flags import use_flags_of, with_flags
from pipelines.registry import GENERAL_COMMANDS, PROBLEMS, Command


def _imported(module: str) -> ModuleType:
    """Imports make many objects and little garbage, so the collector need never look at them."""
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def _loaded(name: str, command: Command, stage: str | None) -> TyperCommand:
    if command.module:
        function = getattr(_imported(command.module), name)
    else:
        function = _imported("pipelines.study_commands").standard_commands(stage)[name]
    return _imported("pipelines.options").as_command(function, name, command.summary)


def _lazy_group(commands: Mapping[str, tuple[Command, str | None]], **options: Any) -> typer.Typer:
    """Lists the commands, each with its stage, and loads only the one that is called."""

    class Group(BareFlags, TyperGroup):
        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if (name := args[0]) in commands:
                self.commands[name] = _loaded(name, *commands[name])
                use_flags_of(self.commands[name].params)
            return super().resolve_command(ctx, args)

    group = typer.Typer(cls=Group, no_args_is_help=True, **options)
    for name, (command, _) in commands.items():
        group.command(name, help=command.summary)(lambda: None)
    return group


def _whole_app() -> typer.Typer:
    top_level: dict[str, tuple[Command, str | None]] = {}
    groups = {}
    for stage, problem in PROBLEMS.items():
        commands = {name: (command, stage) for name, command in problem.commands.items()}
        if problem.summary:
            groups[stage] = _lazy_group(commands, help=problem.summary)
        else:
            top_level |= commands
    top_level |= {name: (command, None) for name, command in GENERAL_COMMANDS.items()}
    whole = _lazy_group(
        top_level,
        help="Learn heuristics on Ray, and measure how good they are.",
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for stage, group in groups.items():
        whole.add_typer(group, name=stage)
    return whole


app = _whole_app()


def _as_ctrl_c(_: int, frame: FrameType | None) -> None:
    """Unwind, so that Ray is shut down. Ray Train has its own answer to Ctrl-C."""
    answer = signal.getsignal(signal.SIGINT)
    (answer if callable(answer) else signal.default_int_handler)(signal.SIGINT, frame)


def main() -> None:
    atexit.register(gc.freeze)  # or Python would look for garbage once more as it ends
    faulthandler.enable(sys.__stderr__ or 2)  # a crash in compiled code then shows its Python line
    logging.captureWarnings(True)  # a library's warning may quote a user's text
    for each in (log, logging.getLogger("py.warnings")):
        each.handlers, each.propagate = [LogToStderr()], False
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, _as_ctrl_c)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _as_ctrl_c)
    try:
        with signs_of_life():
            app()
    except (InputError, OSError) as error:
        stderr.print(f"error: {with_flags(str(error))}")
        sys.exit(2)
    except NoResultError as error:
        stderr.print(f"no result: {with_flags(str(error))}")
        sys.exit(1)
