"""How commands talk to the user: logs and progress on stderr, and the result on stdout."""

import json
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from data.printable import printable
from data.tables.notes import kept_notes
from pipelines.flags import with_flags
from pipelines.numbers import json_ready
from pipelines.report import Table

T = TypeVar("T")

LOG_EVERY_S = 15  # between two lines of progress, where no bar can be drawn
QUIET_S = 2  # work that ends sooner than this need show no progress

log = logging.getLogger("heuray")


class LiteralConsole(Console):
    """Prints text as it is, so that a user's names never act as markup or as terminal escapes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, **options)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)


def _printable_record(record: logging.LogRecord) -> bool:
    """A log filter that lets every record pass, with its control characters spelled out."""
    record.msg = printable(record.getMessage())
    record.args = None
    return True


# It filters the logger and not our handler, since a user's program may add handlers of its own.
log.addFilter(_printable_record)
stderr = LiteralConsole(stderr=True, soft_wrap=True)
_bars_on_screen: list[Progress] = []


def print_json(result: Mapping[str, Any]) -> None:
    """Print to the real stdout, even while `sys.stdout` is redirected."""
    print(json.dumps(json_ready(result)), file=sys.__stdout__, flush=True)


def emit(result: Mapping[str, Any], as_json: bool, *parts: str | Table) -> None:
    """Print `result` as JSON, or else `parts`: sentences and tables for a person."""
    if as_json:
        if notes := kept_notes():  # on how the input files were read
            inputs = {
                name: {**each, "assumed": list(map(with_flags, each["assumed"]))}
                for name, each in notes.items()
            }
            result = {**result, "inputs": inputs}
        print_json(result)
        return
    stdout = LiteralConsole()
    if not stdout.is_terminal:
        stdout.width = 1000  # so that no cell is folded
    for part in parts:
        if isinstance(part, str):
            stdout.print(with_flags(part), soft_wrap=True)
        else:
            stdout.print(part)


class ProgressUpdate(Protocol):
    """Tells a progress bar how much is done, with a note to show beside it."""

    def __call__(self, done: int, note: str = "") -> None: ...


@contextmanager
def progress(
    title: str, total: int, unit: str = "", announce: bool = False
) -> Iterator[ProgressUpdate]:
    """Show progress as a bar in a terminal, or else as occasional lines in the log.

    With `announce`, the log also says when the work begins.
    """
    columns = (
        *Progress.get_default_columns()[:3],  # the title, the bar and the percentage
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

        _bars_on_screen.append(bar)
        if bar.disable and announce:
            log.info("%s, for %d%s", title, total, unit)
        try:
            yield update
        finally:
            _bars_on_screen.remove(bar)


@contextmanager
def watched_progress(title: str, total: int, done: Callable[[], int]) -> Iterator[None]:
    """Show the progress of work that cannot report it, such as a kernel, by polling `done`.

    Work that ends within `QUIET_S` shows none.
    """

    def watch(finished: threading.Event) -> None:
        if finished.wait(QUIET_S):
            return
        with progress(title, total) as update:
            while not finished.wait(0.5):
                update(done())
            update(done())

    with _in_background(watch):
        yield


@contextmanager
def signs_of_life() -> Iterator[None]:
    """In a terminal, say now and then that work without a progress bar is still going on.

    Only a process that is using the CPU counts as working, so an idle server stays silent.
    """
    started_s = time.monotonic()

    def watch(finished: threading.Event) -> None:
        wait_s = QUIET_S
        while stderr.is_terminal:
            cpu_before_s = time.process_time()
            if finished.wait(wait_s):
                return
            is_busy = time.process_time() - cpu_before_s > wait_s / 4
            if is_busy and not _bars_on_screen:
                log.info("Working: %.0f s so far", time.monotonic() - started_s)
                wait_s = LOG_EVERY_S
            else:
                wait_s = QUIET_S

    with _in_background(watch):
        yield


@contextmanager
def _in_background(watch: Callable[[threading.Event], None]) -> Iterator[None]:
    """Run `watch` in a thread. Its event is set when the block ends, and it must then return."""
    finished = threading.Event()
    thread = threading.Thread(target=watch, args=(finished,))
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def interruptible(call: Callable[[], T]) -> T:
    """The result of `call()`, computed so that Ctrl-C still works.

    Python cannot handle a signal while its main thread is inside a compiled kernel. So the call
    runs in a daemon thread, which an interrupt simply abandons.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    # The signal may be delivered to the other thread, which would not wake an endless wait here.
    while not outcome.done():
        wait([outcome], timeout=0.1)
    return outcome.result()


class BareFlags:
    """A mixin for Typer's commands and groups, whose help would show `<bool>` after each flag."""

    def get_params(self, ctx: Any) -> list[Any]:
        params = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            if getattr(param, "is_flag", False):
                param.metavar = ""
        return params


class LogToStderr(logging.Handler):
    """Logs through the console that draws the progress bars, so that lines appear above them."""

    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(with_flags(record.getMessage()))
