"""What a user says of how to read their files, and what the readers say back."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from data.errors import InputError, one_of
from data.tables.frames import Workbook
from data.words import first_few

LABELS = ("none", "rows", "columns", "both")

ColumnChoice = Mapping[str, str] | Sequence[str] | None  # {ours: theirs}, or ["ours=theirs"]
SheetChoice = str | Sequence[str] | None

log = logging.getLogger("heuray")


@dataclass(frozen=True)
class Choices:
    """`--column`, `--sheet` and `--labels`. A reader adds each one that it follows to `used`."""

    columns: Sequence[tuple[str, str]] = ()
    sheets: Sequence[str] = ()
    labels: str | None = None
    used: set[object] = field(default_factory=set)

    def names_column(self, ours: str) -> bool:
        return any(name == ours for name, _ in self.columns)

    def names_sheet(self, path: Path, name: str) -> str | None:
        """The user's spelling of that sheet, if they named it: as NAME, or as TABLE=NAME.

        For a table that has a sheet named for it, no other counts.
        """
        table = column_name(path.table) if isinstance(path, Workbook) else None
        parts = ((ours, *ours.partition("=")) for ours in self.sheets)
        own = {ours: end for ours, start, _, end in parts if end and column_name(start) == table}
        named = (own or {ours: ours for ours in self.sheets}).items()
        same = (ours for ours, each in named if each.strip().casefold() == name.strip().casefold())
        return next(same, None) if name else None


_choices: ContextVar[Choices | None] = ContextVar("choices", default=None)
_notes: ContextVar[dict[str, dict[str, Any]] | None] = ContextVar("notes", default=None)


def column_name(title: str) -> str:
    """`Start Time`, `startTime` and `start_time` are one name."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", title)
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


def choices() -> Choices:
    return _choices.get() or Choices()


@contextmanager
def reading(
    columns: ColumnChoice = None, sheet: SheetChoice = None, labels: str | None = None
) -> Iterator[None]:
    """Apply these choices to every file that is read inside. Each must fit one of the files."""
    if not (columns or sheet or labels):
        yield
        return
    chosen = Choices(
        _pairs(columns or ()),
        [sheet] if isinstance(sheet, str) else sheet or (),
        labels and one_of("--labels", LABELS)(labels),
    )
    token = _choices.set(chosen)
    try:
        yield
    finally:
        _choices.reset(token)
    _refuse_unused(chosen)


def _pairs(columns: Mapping[str, str] | Sequence[str]) -> list[tuple[str, str]]:
    if isinstance(columns, Mapping):
        return [(column_name(ours), theirs) for ours, theirs in columns.items()]
    parts = [text.partition("=") for text in ([columns] if isinstance(columns, str) else columns)]
    for ours, equals, theirs in parts:
        if not (ours and equals):
            raise InputError(f"--column takes OURS=THEIRS, not {ours + equals + theirs!r}")
    return [(column_name(ours), theirs.strip()) for ours, _, theirs in parts]


def _refuse_unused(chosen: Choices) -> None:
    for ours, theirs in chosen.columns:
        if (ours, theirs) not in chosen.used:
            raise InputError(
                f"--column {ours}={theirs}: no table both needs {ours} and has a column {theirs!r}"
            )
    for name in chosen.sheets:
        if name not in chosen.used:
            raise InputError(f"--sheet {name}: no workbook that was read has such a sheet")
    if chosen.labels and ("labels",) not in chosen.used:
        raise InputError("--labels is for a matrix in a table, and none was read")


def note_columns(path: Path, taken: Mapping[str, str], unused: Sequence[str]) -> None:
    """Say which of the file's titles was taken for each of our names, and which for none."""
    entry = _entry(path)
    entry["columns"] |= taken
    titles = dict.fromkeys([*entry["unused"], *unused])
    entry["unused"] = [title for title in titles if title not in entry["columns"].values()]
    said = [ours if ours == theirs else f"{theirs!r} as {ours}" for ours, theirs in taken.items()]
    left = f"; unused: {first_few(list(map(repr, unused)))}" if unused else ""
    log.info("%s: read %s%s", path, first_few(said), left)


def note(path: Path, assumption: str) -> None:
    """Say what was assumed about a file, such as "no column slots, so each station has one"."""
    if assumption not in (assumed := _entry(path)["assumed"]):
        assumed.append(assumption)
        log.info("%s: %s", path, assumption)


@contextmanager
def keeping_notes() -> Iterator[None]:
    token = _notes.set({})
    try:
        yield
    finally:
        _notes.reset(token)


def kept_notes() -> dict[str, dict[str, Any]]:
    """For each file read inside `keeping_notes`: its `columns`, `unused` and `assumed`."""
    return _notes.get() or {}


def _entry(path: Path) -> dict[str, Any]:
    notes = _notes.get()
    blank: dict[str, Any] = {"columns": {}, "unused": [], "assumed": []}
    return blank if notes is None else notes.setdefault(str(path), blank)
