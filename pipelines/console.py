"""What every command shares: common options, progress on stderr, and the result on stdout."""

import json
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from data.choices import keeping_notes, kept_notes
from data.printable import printable
from pipelines.report import Chart, Section, Table, write_report

Seed = Annotated[int, typer.Option(min=0, help="Seed of every random draw.")]


def _reserve_stdout(context: typer.Context, as_json: bool) -> bool:
    """Ray prints its warnings, such as that of a lost node, and a user's rule may print too."""
    context.with_resource(keeping_notes())
    if as_json:
        sys.stdout = sys.stderr
    return as_json


Json = Annotated[
    bool,
    typer.Option("--json", callback=_reserve_stdout, help="Print the result as one JSON object."),
]
Column = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="OURS=THEIRS", help="Take your column THEIRS for OURS. Repeatable."
    ),
]
Sheet = Annotated[
    list[str] | None,
    typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook to read. Repeatable."),
]
Labels = Annotated[
    str | None,
    typer.Option("--labels", help="A matrix's labels: none, rows, columns or both."),
]
Address = Annotated[
    str | None, typer.Option(help="A running Ray cluster. By default Ray starts here, on loopback.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Ray workers. By default, one per CPU.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Go on from where the run in --out stopped.")
]
Out = Annotated[
    str | None, typer.Option(help="A new folder or storage URI; one in runs/ by default.")
]

LOG_EVERY_S, QUIET_S = 15, 3

log = logging.getLogger("heuray")


class LiteralConsole(Console):
    """Shows every sentence and cell as it is: none is markup, or a command to the terminal."""

    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, **options)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)


def _printable_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), None
    return True


log.addFilter(_printable_record)  # a user's own program may print the log too
stderr = LiteralConsole(stderr=True, soft_wrap=True)


def listed(option: str | None) -> list[str] | None:
    """The names in an option such as `--methods a,b`."""
    return None if option is None else [name.strip() for name in option.split(",")]


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, default=str, allow_nan=False), file=sys.__stdout__, flush=True)


def emit(result: Mapping[str, Any], as_json: bool, *parts: str | Table) -> None:
    """Print `result` as JSON, or else `parts`: sentences and tables for a person."""
    if as_json:
        result = {**result, "inputs": kept_notes()} if kept_notes() else result
        print_json(result)
        return
    stdout = LiteralConsole()
    if not stdout.is_terminal:
        stdout.width = 1000  # so that no cell is folded
    for part in parts:
        stdout.print(part, soft_wrap=isinstance(part, str))


def emit_section(section: Section, page: Path | None, as_json: bool) -> None:
    """Print a section's words and tables. Its charts appear only if a page is asked for."""
    parts = [block for block in section.blocks if not isinstance(block, Chart)]
    if page:
        write_report(page, [section])
        parts.append(f"Report: {page}")
    emit(section.summary, as_json, section.answer, *parts)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[..., None]]:
    """Yield `update(done, note="")`. It draws a bar in a terminal, and writes lines to a log."""
    columns = (
        *Progress.get_default_columns()[:3],
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    with Progress(*columns, console=stderr, disable=not stderr.is_terminal) as bar:
        task = bar.add_task(escape(printable(title)), total=total, note="")
        logged_s = -float("inf")

        def update(done: int, note: str = "") -> None:
            nonlocal logged_s
            bar.update(task, completed=done, note=printable(note))
            if bar.disable and (done >= total or time.monotonic() - logged_s > LOG_EVERY_S):
                logged_s = time.monotonic()
                log.info("%s: %d of %d  %s", title, done, total, note)

        yield update


@contextmanager
def watched_progress(title: str, total: int, done: Callable[[], int]) -> Iterator[None]:
    """Progress of work that cannot report it. Work that is soon over shows none."""
    over = threading.Event()

    def watch() -> None:
        if not over.wait(QUIET_S):
            with progress(title, total) as update:
                while not over.wait(0.5):
                    update(done())
                update(done())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()


class LogToStderr(logging.Handler):
    """Prints above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(record.getMessage())
