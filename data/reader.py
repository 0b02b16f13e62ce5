"""The one reader for every table that a user brings: it finds the header, and the columns."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from data.cells import Row, Sheet, cell_fault, read_sheet, read_sheets
from data.choices import choices, column_name, note_columns
from data.columns import Body, read_columns
from data.errors import InputError, suggestion
from data.header import candidates, match_columns
from data.table import Table

MAX_TITLE_ROWS = 30


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    synonyms: Mapping[str, str] = {},
    captions: Mapping[str, Sequence[str]] = {},
) -> Table:
    """Read the named columns of a CSV, Excel or Parquet file, and say which were left unused.

    The header is the first row that has every required name, in any case and spacing.
    `synonyms` maps other titles to our names. Any name may be followed by id, code or number.
    `captions` are columns that bear on no result, each with its titles, of which the first wins.
    """
    quick = read_columns(path)
    if quick and _find_header(quick[0], required, synonyms)[1]:
        quick = None
    fitting = partial(_sheets_with, path, required, synonyms)
    sheet = quick[0] if quick else read_sheet(path, fitting=fitting)
    start, missing = _find_header(sheet, required, synonyms)
    header = sheet.rows[start]
    place = f"{path}, row {header.number}"
    if missing:
        options = " ".join(f"--column {name}=TITLE" for name in missing)
        raise InputError(
            f"{place}: no column named {', '.join(missing)}; the header must have "
            f"{', '.join(required)}, and this row has {', '.join(header.cells)[:200]!r}. "
            f"To name your own titles, pass {options}"
        )
    body = quick[1] if quick else _body(path, sheet, start)
    wanted = match_columns(
        place, header.cells, [*required, *optional], synonyms, body.columns.__getitem__, required
    )
    free = {
        column_name(title): i for i, title in enumerate(header.cells) if i not in wanted.values()
    }
    for name, titles in captions.items():
        if choices().names_column(name):
            wanted |= match_columns(place, header.cells, [name])
        elif found := [free[title] for title in titles if title in free]:
            wanted[name] = found[0]
    return _table(path, header, body, wanted, sheet.point_is_decimal)


def has_columns(path: Path, names: Sequence[str], synonyms: Mapping[str, str] = {}) -> bool:
    sheets = read_sheets(path, most_rows=MAX_TITLE_ROWS)
    return any(not _find_header(sheet, names, synonyms)[1] for sheet in sheets)


def read_grid(path: Path, corner: str, labels: Collection[str]) -> Table:
    """A table with `labels` across its top. The column `corner` is the first, unless named."""
    any_case = {column_name(label): label for label in labels}
    if len(any_case) < len(labels):  # two labels differ only in case or punctuation
        any_case = {}

    def label_of(cell: str) -> str | None:
        return cell if cell in labels else any_case.get(column_name(cell))

    def labelled(sheets: list[Sheet]) -> list[Sheet]:
        def is_header(row: Row) -> bool:
            return len(set(map(label_of, row.cells)) - {None}) > len(labels) / 2

        return [sheet for sheet in sheets if any(map(is_header, sheet.rows[:MAX_TITLE_ROWS]))]

    sheet = read_sheet(path, fitting=labelled)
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


def _sheets_with(
    path: Path, required: Sequence[str], synonyms: Mapping[str, str], sheets: list[Sheet]
) -> list[Sheet]:
    """Those with the header, and any that seems to go on with their rows under another or none."""
    headed = [sheet for sheet in sheets if not _find_header(sheet, required, synonyms)[1]]
    if len(headed) != 1 or choices().names_sheet(path, headed[0].name):
        return headed
    body = headed[0].rows[_find_header(headed[0], required, synonyms)[0] + 1 :]
    columns = [set(cells) - {""} for cells in Body.of(body, len(headed[0].rows[0].cells)).columns]

    def goes_on(sheet: Sheet) -> bool:
        return len(sheet.rows[0].cells) == len(columns) and any(
            cell in known
            for row in sheet.rows[:MAX_TITLE_ROWS]
            for cell, known in zip(row.cells, columns, strict=True)
        )

    return [sheet for sheet in sheets if sheet is headed[0] or goes_on(sheet)]


def _find_header(
    sheet: Sheet, required: Sequence[str], synonyms: Mapping[str, str]
) -> tuple[int, list[str]]:
    """The first row that lacks the fewest required columns, and those that it lacks.

    Among rows that lack as many, one with a single cell is a title, and comes last.
    """
    missing = []
    for row in sheet.rows[:MAX_TITLE_ROWS]:
        missing.append([name for name in required if not candidates(row.cells, name, synonyms)])
        if not missing[-1]:
            break
    is_title = [sum(map(bool, row.cells)) < 2 for row in sheet.rows[: len(missing)]]
    return min(enumerate(missing), key=lambda row: (len(row[1]), is_title[row[0]]))


def _body(path: Path, sheet: Sheet, start: int) -> Body:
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
    return Body.of(body, len(titles))


def _table(
    path: Path, header: Row, body: Body, wanted: Mapping[str, int], point_is_decimal: bool
) -> Table:
    columns: dict[str, list[str]] = {name: body.columns[index] for name, index in wanted.items()}
    for index, title in enumerate(header.cells):
        if fault := cell_fault(title, header.number, index + 1):
            raise InputError(f"{path}, row {header.number}: a title {fault}")
    for name, index in wanted.items():
        cells = body.columns[index]
        for row, cell in zip(body.row_numbers, cells, strict=True) if "#" in cells.joined else ():
            if fault := cell_fault(cell, row, index + 1):
                raise InputError(f"{path}, row {row}: {name} {fault}")
    others = {
        title: next(filter(None, body.columns[index]), "")
        for index, title in enumerate(header.cells)
        if index not in wanted.values()
    }
    numbers, titles = body.row_numbers, {n: header.cells[i] for n, i in wanted.items()}
    unused = [title or "(no title)" for title, cell in others.items() if title or cell]
    note_columns(path, titles, unused)

    def unread() -> list[tuple[str, list[str]]]:
        left = [(i, title) for i, title in enumerate(header.cells) if i not in wanted.values()]
        found = [(title, i, body.columns[i]) for i, title in left]
        return [(t or f"column_{i + 1}", cells) for t, i, cells in found if t or any(cells)]

    return Table(path, numbers, columns, point_is_decimal, others, titles, unread)
