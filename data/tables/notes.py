"""What the readers tell the user: which columns they took, and what they assumed.

Each note is logged. Inside `keeping_notes`, it is also kept for the command's JSON output.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypedDict

from data.tables.sources import TableSource
from data.words import first_few

log = logging.getLogger("heuray")


class InputNotes(TypedDict):
    """The notes on one input."""

    columns: dict[str, str]  # the user's title for each of our columns
    unused: list[str]  # the titles of the columns that were not read
    assumed: list[str]


_kept: ContextVar[dict[str, InputNotes] | None] = ContextVar("kept_notes", default=None)


def note(source: TableSource | Path, assumption: str) -> None:
    """Say what was assumed about an input, such as "no column slots, so each station has one"."""
    assumed = _notes_on(source)["assumed"]
    if assumption not in assumed:
        assumed.append(assumption)
        log.info("%s: %s", source, assumption)


def note_columns(source: TableSource, taken: Mapping[str, str], unused: Sequence[str]) -> None:
    """Say which title was taken for each of our columns, and which titles were left unused."""
    notes = _notes_on(source)
    notes["columns"] |= taken
    # A table may be read more than once, and a later reading may take what an earlier one left.
    titles = dict.fromkeys([*notes["unused"], *unused])
    notes["unused"] = [title for title in titles if title not in notes["columns"].values()]

    read = [ours if ours == theirs else f"{theirs!r} as {ours}" for ours, theirs in taken.items()]
    message = f"read {first_few(read)}"
    if unused:
        message += f"; unused: {first_few(list(map(repr, unused)))}"
    log.info("%s: %s", source, message)


@contextmanager
def keeping_notes() -> Iterator[None]:
    """Keep the notes that are made inside this block, for `kept_notes`."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def kept_notes() -> dict[str, InputNotes]:
    """The notes so far, by the name of each input."""
    return _kept.get() or {}


def _notes_on(source: TableSource | Path) -> InputNotes:
    kept = _kept.get()
    blank = InputNotes(columns={}, unused=[], assumed=[])
    return blank if kept is None else kept.setdefault(str(source), blank)
