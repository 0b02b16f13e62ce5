"""The one reader for every table that a user brings: it finds the header, and the columns."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from data.errors import InputError, suggestion
from data.mentions import columns_setting
from data.tables.cells import Row, Sheet, cell_fault, read_sheet, read_sheets
from data.tables.choices import Choices, column_name
from data.tables.columns import Body, Column, read_columns
from data.tables.header import candidates, match_columns
from data.tables.notes import note_columns
from data.tables.numerals import readings
from data.tables.sources import TableSource, table_source
from data.tables.table import Table

MAX_TITLE_ROWS = 30


def read_table(
    source: TableSource | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    synonyms: Mapping[str, str] = {},
    captions: Mapping[str, Sequence[str]] = {},
    fallbacks: Mapping[str, str] = {},
) -> Table:
    """Read the named columns of a CSV, Excel or Parquet file, and say which were left unused.

    The header is the first row that has every required name, in any case and spacing.
    `synonyms` maps other titles to our names. Any name may be followed by id, code or number.
    `captions` are columns that bear on no result, each with its titles, of which the first wins.
    `fallbacks` are synonyms that count only where the header has no other title for that name.
    """
    source = table_source(source)
    first_choices, synonyms = synonyms, {**fallbacks, **synonyms}
    quick = read_columns(source)
    if quick and _find_header(source.choices, quick[0], required, synonyms)[1]:
        quick = None
    fitting = partial(_sheets_with, source, required, synonyms)
    sheet = quick[0] if quick else read_sheet(source, fitting=fitting)
    start, missing = _find_header(source.choices, sheet, required, synonyms)
    header = sheet.rows[start]
    place = f"{source}, row {header.number}"
    if missing:
        raise InputError(f"{place}: {_why_no_header(source.choices, header, required, missing)}")
    synonyms = {
        title: ours
        for title, ours in synonyms.items()
        if title in first_choices
        or not candidates(source.choices, header.cells, ours, first_choices)
    }
    body = quick[1] if quick else _body(source, sheet, start)
    wanted = match_columns(
        source.choices,
        place,
        header.cells,
        [*required, *optional],
        synonyms,
        body.columns.__getitem__,
        required,
    )
    free = {
        column_name(title): i for i, title in enumerate(header.cells) if i not in wanted.values()
    }
    for name, titles in captions.items():
        if source.choices.names_column(name):
            wanted |= match_columns(source.choices, place, header.cells, [name])
        elif found := [free[title] for title in titles if title in free]:
            wanted[name] = found[0]
    return _table(source, header, body, wanted, sheet.point_is_decimal)


def has_columns(
    source: TableSource, names: Sequence[str], synonyms: Mapping[str, str] = {}
) -> bool:
    sheets = read_sheets(source, most_rows=MAX_TITLE_ROWS)
    return any(not _find_header(source.choices, sheet, names, synonyms)[1] for sheet in sheets)


def read_grid(source: TableSource, corner: str, labels: Collection[str]) -> Table:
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

    sheet = read_sheet(source, fitting=labelled)
    start, header = max(
        enumerate(sheet.rows[:MAX_TITLE_ROWS]),
        key=lambda row: len(set(map(label_of, row[1].cells)) - {None}),
    )
    place = f"{source}, row {header.number}"
    wanted = {corner: 0}
    if candidates(source.choices, header.cells, corner):
        wanted = match_columns(source.choices, place, header.cells, [corner])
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
    return _table(source, header, _body(source, sheet, start), wanted, sheet.point_is_decimal)


def _sheets_with(
    source: TableSource, required: Sequence[str], synonyms: Mapping[str, str], sheets: list[Sheet]
) -> list[Sheet]:
    """Those with the header, and any that seems to go on with their rows under another or none."""
    headed = [
        sheet for sheet in sheets if not _find_header(source.choices, sheet, required, synonyms)[1]
    ]
    if len(headed) != 1 or source.choices.choice_of_sheet(source.role, headed[0].name):
        return headed
    body = headed[0].rows[_find_header(source.choices, headed[0], required, synonyms)[0] + 1 :]
    columns = [set(cells) - {""} for cells in Body.of(body, len(headed[0].rows[0].cells)).columns]

    def goes_on(sheet: Sheet) -> bool:
        return len(sheet.rows[0].cells) == len(columns) and any(
            cell in known
            for row in sheet.rows[:MAX_TITLE_ROWS]
            for cell, known in zip(row.cells, columns, strict=True)
        )

    return [sheet for sheet in sheets if sheet is headed[0] or goes_on(sheet)]


def _find_header(
    choices: Choices, sheet: Sheet, required: Sequence[str], synonyms: Mapping[str, str]
) -> tuple[int, list[str]]:
    """The first row that lacks the fewest required columns, and those that it lacks.

    Among rows that lack as many, one with a single cell is a title, and comes last.
    """
    missing = []
    for row in sheet.rows[:MAX_TITLE_ROWS]:
        missing.append(
            [name for name in required if not candidates(choices, row.cells, name, synonyms)]
        )
        if not missing[-1]:
            break
    is_title = [sum(map(bool, row.cells)) < 2 for row in sheet.rows[: len(missing)]]
    return min(enumerate(missing), key=lambda row: (len(row[1]), is_title[row[0]]))


def _why_no_header(
    choices: Choices, row: Row, required: Sequence[str], missing: Sequence[str]
) -> str:
    shown = repr(", ".join(row.cells)[:200])
    add_one = f"add a row of titles above it, with {', '.join(required)}"
    options = columns_setting(missing)
    has_our_titles = any(candidates(choices, row.cells, name) for name in required)
    if not has_our_titles and any(map(readings, row.cells)):
        return (
            f"the table has no header, since {shown} seems to be data; {add_one}. "
            f"If those are titles, pass {options}"
        )
    cause = (
        f"no column named {', '.join(missing)}; the header must have {', '.join(required)}, "
        f"and this row has {shown}. To name your own titles, pass {options}"
    )
    return cause if has_our_titles else f"{cause}. If the row is data, {add_one}"


def _body(source: TableSource, sheet: Sheet, start: int) -> Body:
    titles = sheet.rows[start].cells
    body = [row for row in sheet.rows[start + 1 :] if row.cells != titles]  # joined exports
    if not body:
        raise InputError(f"{source}: there are no rows under the header")
    width = max(index for index, cell in enumerate(titles) if cell) + 1
    for row in body:
        if len(row.cells) > len(titles) and any(row.cells[width:]):
            raise InputError(
                f"{source}, row {row.number}: more cells than the header's {width}; "
                "is there a separator inside a name or a number? If not, give their column a title"
            )
    return Body.of(body, len(titles))


def _refuse_overflow(source: TableSource, header: Row, body: Body, last_read: int) -> None:
    """Untitled cells just after the last title may go on with its column, as a second exam would.

    Words after a column of numbers cannot, so they are remarks.
    """
    later_titles = header.cells[last_read + 1 :]
    if not later_titles or any(later_titles):
        return
    has_numbers = all(readings(cell) for cell in body.columns[last_read].distinct if cell)
    for row, cell in zip(body.row_numbers, body.columns[last_read + 1], strict=True):
        if cell and (not has_numbers or any(map(str.isdigit, cell))):
            raise InputError(
                f"{source}, row {row}: more cells than the header has titles, such as {cell!r}. "
                f"If it is a further {header.cells[last_read]!r}, give it a row of its own, "
                "and if it is a remark, give its column a title"
            )


def _without_side_notes(header: Row, body: Body, last_read: int) -> Body:
    """An empty column ends the table. Notes beyond it may run on below the table's last row."""
    beyond = range(last_read + 1, len(header.cells))
    gap = next((i for i in beyond if not header.cells[i] and not any(body.columns[i])), None)
    if gap is None:
        return body
    kept = [row for row, cells in enumerate(zip(*body.columns[:gap], strict=True)) if any(cells)]
    columns = [Column(cells[row] for row in kept) for cells in body.columns]
    return Body([body.row_numbers[row] for row in kept], columns) if kept else body


def _table(
    source: TableSource, header: Row, body: Body, wanted: Mapping[str, int], point_is_decimal: bool
) -> Table:
    last_read = max(wanted.values())
    _refuse_overflow(source, header, body, last_read)
    body = _without_side_notes(header, body, last_read)
    columns: dict[str, list[str]] = {name: body.columns[index] for name, index in wanted.items()}
    for index, title in enumerate(header.cells):
        if fault := cell_fault(title, header.number, index + 1):
            raise InputError(f"{source}, row {header.number}: a title {fault}")
    for name, index in wanted.items():
        cells = body.columns[index]
        for row, cell in zip(body.row_numbers, cells, strict=True) if "#" in cells.joined else ():
            if fault := cell_fault(cell, row, index + 1):
                raise InputError(f"{source}, row {row}: {name} {fault}")
    width = max(index for index, title in enumerate(header.cells) if title) + 1
    others = {
        title: next(filter(None, body.columns[index]), "")
        for index, title in enumerate(header.cells[:width])
        if index not in wanted.values()
    }
    numbers, titles = body.row_numbers, {n: header.cells[i] for n, i in wanted.items()}
    unused = [title or "(no title)" for title, cell in others.items() if title or cell]
    if any(map(any, body.columns[width:])):
        unused.append("(no title)")
    note_columns(source, titles, unused)

    def unread() -> list[tuple[str, list[str]]]:
        left = [(i, t) for i, t in enumerate(header.cells[:width]) if i not in wanted.values()]
        found = [(title, i, body.columns[i]) for i, title in left]
        return [(t or f"column_{i + 1}", cells) for t, i, cells in found if t or any(cells)]

    return Table(source, numbers, columns, point_is_decimal, others, titles, unread)
