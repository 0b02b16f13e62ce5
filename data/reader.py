"""The one reader for every table that a user brings: it finds the header, and the columns."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from data.cells import Row, Sheet, read_sheet
from data.choices import choices, column_name, note_columns
from data.errors import InputError, suggestion
from data.header import candidates, match_columns
from data.table import Table

MAX_TITLE_ROWS = 30


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    synonyms: Mapping[str, str] = {},
) -> Table:
    """Read the named columns of a CSV, Excel or Parquet file, and say which were left unused.

    The header is the first row that has every required name, in any case and spacing.
    `synonyms` maps other titles to our names. Any name may be followed by id, code or number.
    """
    sheet = read_sheet(path)
    start, missing = _find_header(sheet, required, synonyms)
    header = sheet.rows[start]
    place = f"{path}, row {header.number}"
    if missing:
        raise InputError(
            f"{place}: no column named {', '.join(missing)}; the header must have "
            f"{', '.join(required)}, and this row has {', '.join(header.cells)[:200]!r}. "
            f"If it has another title, pass --column {missing[0]}=TITLE"
        )
    body = _body(path, sheet, start)
    wanted = match_columns(
        place, header.cells, [*required, *optional], synonyms, partial(_column, body)
    )
    return _table(path, header, body, wanted, sheet.point_is_decimal)


def header_names(path: Path) -> list[list[str]]:
    """The rows that might be the header, spelt as column names, with `--column` applied."""
    ours = {column_name(theirs): name for name, theirs in choices().columns if theirs}
    return [
        [ours.get(name, name) for name in map(column_name, row.cells)]
        for row in read_sheet(path).rows[:MAX_TITLE_ROWS]
    ]


def has_columns(path: Path, names: Sequence[str], synonyms: Mapping[str, str] = {}) -> bool:
    return not _find_header(read_sheet(path), names, synonyms)[1]


def read_grid(path: Path, corner: str, labels: Collection[str]) -> Table:
    """A table with `labels` across its top. The column `corner` is the first, unless named."""
    sheet = read_sheet(path)
    any_case = {column_name(label): label for label in labels}
    if len(any_case) < len(labels):  # two labels differ only in case or punctuation
        any_case = {}

    def label_of(cell: str) -> str | None:
        return cell if cell in labels else any_case.get(column_name(cell))

    start, header = max(
        enumerate(sheet.rows[:MAX_TITLE_ROWS]),
        key=lambda row: len(set(map(label_of, row[1].cells)) - {None}),
    )
    place = f"{path}, row {header.number}"
    wanted = {corner: 0}
    if candidates(header.cells, corner):
        wanted = match_columns(place, header.cells, [corner])
    others = [(i, cell) for i, cell in enumerate(header.cells) if cell and i != wanted[corner]]
    missing = set(labels) - {label_of(cell) for _, cell in others}
    for index, cell in others:
        if (label := label_of(cell)) in wanted or (label is None and missing):
            cause = (
                "is there twice" if label else f"is unknown; {suggestion(cell, sorted(missing))}"
            )
            raise InputError(f"{place}: column {cell!r} {cause}")
        if label:
            wanted[label] = index
    return _table(path, header, _body(path, sheet, start), wanted, sheet.point_is_decimal)


def _find_header(
    sheet: Sheet, required: Sequence[str], synonyms: Mapping[str, str]
) -> tuple[int, list[str]]:
    """The first row that lacks the fewest required columns, and those that it lacks."""
    missing = []
    for row in sheet.rows[:MAX_TITLE_ROWS]:
        missing.append([name for name in required if not candidates(row.cells, name, synonyms)])
        if not missing[-1]:
            break
    return min(enumerate(missing), key=lambda row: len(row[1]))


def _body(path: Path, sheet: Sheet, start: int) -> list[Row]:
    titles = sheet.rows[start].cells
    body = [row for row in sheet.rows[start + 1 :] if row.cells != titles]  # joined exports
    if not body:
        raise InputError(f"{path}: there are no rows under the header")
    width = max(index for index, cell in enumerate(titles) if cell) + 1
    for row in body:
        if any(row.cells[width:]):
            raise InputError(
                f"{path}, row {row.number}: more cells than the header's {width}; "
                "is there a separator inside a name or a number?"
            )
    return body


def _column(body: list[Row], index: int) -> list[str]:
    return [cells[index] if index < len(cells) else "" for _, cells in body]


def _table(
    path: Path, header: Row, body: list[Row], wanted: Mapping[str, int], point_is_decimal: bool
) -> Table:
    columns = {name: _column(body, index) for name, index in wanted.items()}
    others = {
        title: next((row.cells[index] for row in body if any(row.cells[index : index + 1])), "")
        for index, title in enumerate(header.cells)
        if index not in wanted.values()
    }
    note_columns(
        path,
        {name: header.cells[index] for name, index in wanted.items()},
        [title or "(no title)" for title, cell in others.items() if title or cell],
    )
    return Table(path, [row.number for row in body], columns, point_is_decimal, others)
