"""What every command shares: progress on stderr, and the result on stdout."""

import json
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from data.printable import printable
from data.tables.choices import kept_notes
from pipelines.numbers import json_ready
from pipelines.report import Table

T = TypeVar("T")

LOG_EVERY_S, QUIET_S = 15, 2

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
_bars: list[Progress] = []  # those that are on the screen


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(json_ready(result)), file=sys.__stdout__, flush=True)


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


@contextmanager
def progress(
    title: str, total: int, unit: str = "", announce: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield `update(done, note="")`. It draws a bar in a terminal, and writes lines to a log.

    With `announce`, the log also says when the work begins.
    """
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
                log.info("%s: %d of %d%s  %s", title, done, total, unit, note)

        _bars.append(bar)
        if bar.disable and announce:
            log.info("%s, for %d%s", title, total, unit)
        try:
            yield update
        finally:
            _bars.remove(bar)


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


def interruptible(call: Callable[[], T]) -> T:
    """Python hears no Ctrl-C inside a kernel, so a long one runs in a thread that can be left."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], 0.1).done:  # the signal may be delivered to the other thread
        pass
    return outcome.result()


@contextmanager
def signs_of_life() -> Iterator[None]:
    """In a terminal, say that work with no bar of its own goes on. An idle server says nothing."""
    over, started_s = threading.Event(), time.monotonic()

    def watch() -> None:
        wait_s, cpu_s = QUIET_S, time.process_time()
        while stderr.is_terminal and not over.wait(wait_s):
            is_busy = time.process_time() - cpu_s > wait_s / 4
            wait_s, cpu_s = QUIET_S, time.process_time()
            if is_busy and not _bars:
                log.info("Working: %.0f s so far", time.monotonic() - started_s)
                wait_s = LOG_EVERY_S

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()


class BareFlags:
    """For Typer's commands and groups. They would show `<bool>` after a flag, like a value."""

    def get_params(self, ctx: Any) -> list[Any]:
        for each in (params := super().get_params(ctx)):  # type: ignore[misc]
            if getattr(each, "is_flag", False):
                each.metavar = ""
        return params


class LogToStderr(logging.Handler):
    """Prints above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(record.getMessage())
