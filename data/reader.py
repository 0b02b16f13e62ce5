"""The one reader for every table that a user brings: it finds the header, and the columns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from data.cells import Row, read_sheet
from data.errors import InputError, suggestion
from data.table import Table

MAX_TITLE_ROWS = 30
UNITS = {"s", "m", "km", "pct"}


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    synonyms: Mapping[str, str] = {},
) -> Table:
    """Read the named columns of a CSV, Excel or Parquet file; other columns are ignored.

    The header is the first row that has every required name, in any case and spacing.
    A synonym stands for its name in a header that lacks the name itself.
    """
    sheet = read_sheet(path)
    start = _find_header(path, sheet.rows, required, synonyms)
    header, body = sheet.rows[start], sheet.rows[start + 1 :]
    names = _column_names(header, synonyms)
    _check_header(f"{path}, row {header.number}", names, required, optional)
    wanted = {name: index for index, name in enumerate(names) if name in (*required, *optional)}
    return _table(path, header, body, wanted, sheet.point_is_decimal)


def header_names(path: Path) -> list[list[str]]:
    """The rows that might be the header, spelt as column names."""
    return [list(map(_column_name, row.cells)) for row in read_sheet(path).rows[:MAX_TITLE_ROWS]]


def has_columns(path: Path, names: Sequence[str]) -> bool:
    return any(set(names) <= set(header) for header in header_names(path))


def read_grid(path: Path, corner: str, labels: Collection[str]) -> Table:
    """A table with `labels` across its top. The column `corner` is the first, unless named."""
    sheet = read_sheet(path)
    any_case = {_column_name(label): label for label in labels}
    if len(any_case) < len(labels):  # two labels differ only in case or punctuation
        any_case = {}

    def label_of(cell: str) -> str | None:
        return cell if cell in labels else any_case.get(_column_name(cell))

    start, header = max(
        enumerate(sheet.rows[:MAX_TITLE_ROWS]),
        key=lambda row: len(set(map(label_of, row[1].cells)) - {None}),
    )
    names = [_column_name(cell) for cell in header.cells]
    wanted = {corner: names.index(corner) if corner in names else 0}
    others = [(i, cell) for i, cell in enumerate(header.cells) if cell and i != wanted[corner]]
    missing = set(labels) - {label_of(cell) for _, cell in others}
    for index, cell in others:
        if (label := label_of(cell)) in wanted or (label is None and missing):
            cause = (
                "is there twice" if label else f"is unknown; {suggestion(cell, sorted(missing))}"
            )
            raise InputError(f"{path}, row {header.number}: column {cell!r} {cause}")
        if label:
            wanted[label] = index
    return _table(path, header, sheet.rows[start + 1 :], wanted, sheet.point_is_decimal)


def _table(
    path: Path, header: Row, body: list[Row], wanted: Mapping[str, int], point_is_decimal: bool
) -> Table:
    body = [row for row in body if row.cells != header.cells]  # as joined exports repeat it
    if not body:
        raise InputError(f"{path}: there are no rows under the header")
    width = max(index for index, cell in enumerate(header.cells) if cell) + 1
    for row in body:
        if any(row.cells[width:]):
            raise InputError(
                f"{path}, row {row.number}: more cells than the header's {width}; "
                "is there a separator inside a name or a number?"
            )
    columns = {
        name: [row.cells[index] if index < len(row.cells) else "" for row in body]
        for name, index in wanted.items()
    }
    others = {
        title: next((row.cells[index] for row in body if any(row.cells[index : index + 1])), "")
        for index, title in enumerate(header.cells)
        if index not in wanted.values()
    }
    return Table(path, [row.number for row in body], columns, point_is_decimal, others)


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.casefold()).strip("_")


def _column_names(header: Row, synonyms: Mapping[str, str]) -> list[str]:
    names = [_column_name(cell) for cell in header.cells]
    return [name if synonyms.get(name) in names else synonyms.get(name, name) for name in names]


def _find_header(
    path: Path, rows: list[Row], required: Sequence[str], synonyms: Mapping[str, str]
) -> int:
    missing = [
        [name for name in required if name not in _column_names(row, synonyms)]
        for row in rows[:MAX_TITLE_ROWS]
    ]
    best = min(range(len(missing)), key=lambda index: len(missing[index]))
    if missing[best]:
        raise InputError(
            f"{path}, row {rows[best].number}: no column named {', '.join(missing[best])}; "
            f"the header must have {', '.join(required)}, "
            f"and this row has {', '.join(rows[best].cells)[:200]!r}"
        )
    return best


def _check_header(
    place: str, names: list[str], required: Sequence[str], optional: Sequence[str]
) -> None:
    known = (*required, *optional)
    absent = [name for name in optional if name not in names]
    for name, count in Counter(names).items():
        if name in known and count > 1:
            raise InputError(f"{place}: {count} columns are named {name}")
        # Ignoring a misspelt optional column would silently put a default in its place.
        if name not in known and (meant := _near_misses(name, absent)):
            raise InputError(
                f"{place}: unknown column {name!r}; did you mean {meant[0]!r}? "
                "If not, rename or delete it"
            )


def _near_misses(name: str, columns: Sequence[str]) -> list[str]:
    """Those that it misspells, or names with another unit or word: ready_min, vehicle_type."""
    words = set(name.split("_"))
    worded = [column for column in columns if set(column.split("_")) - UNITS <= words]
    return get_close_matches(name, columns, 1, cutoff=0.82) or worded
