"""The `heuray` command. A subcommand's module is imported only when it is called."""

import ast
import atexit
import faulthandler
import gc
import logging
import signal
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

import typer
from typer.core import TyperGroup

from data import InputError, NoResultError
from pipelines.console import BareFlags, LogToStderr, log, signs_of_life, stderr
from pipelines.registry import PROBLEMS

ROOT = Path(__file__).parent


def _imported(module: str) -> Any:
    """Imports make many objects and little garbage, so the collector need never look at them."""
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def lazy_group(folders: Iterable[str], **options: Any) -> typer.Typer:
    """The commands in these folders' `*commands.py`. Their names and help are read as text."""
    homes: dict[str, str] = {}

    class Group(BareFlags, TyperGroup):
        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if home := homes.get(name := args[0]):
                self.commands[name] = typer.main.get_group(_imported(home).app).commands[name]
            return super().resolve_command(ctx, args)

    group = typer.Typer(cls=Group, no_args_is_help=True, **options)
    for path in (path for each in folders for path in sorted((ROOT / each).glob("*commands.py"))):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef) and node.decorator_list:
                homes[node.name] = ".".join(path.relative_to(ROOT.parent).with_suffix("").parts)
                group.command(node.name, help=ast.get_docstring(node))(lambda: None)
    return group


app = lazy_group(
    [".", *(name for name, about in PROBLEMS.items() if not about), "comparison", "bench"],
    help="Learn heuristics on Ray, and measure how good they are.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _name, _about in PROBLEMS.items():
    if _about:
        app.add_typer(lazy_group([_name]), name=_name, help=_about)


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
        stderr.print(f"error: {error}")
        sys.exit(2)
    except NoResultError as error:
        stderr.print(f"no result: {error}")
        sys.exit(1)
