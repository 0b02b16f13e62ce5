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

MAX_TITLE_ROWS = 30  # the header is looked for in so many filled rows


def read_table(
    source: TableSource | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    synonyms: Mapping[str, str] = {},
    captions: Mapping[str, Sequence[str]] = {},
    fallbacks: Mapping[str, str] = {},
) -> Table:
    """Read the named columns of a table, and tell the user which were left unused.

    The header is the first row that has every required name, in any case and spacing. Any name may
    be followed by id, code or number. A bare path is read with no `Choices`.

    - `synonyms` maps other titles to our names.
    - `fallbacks` are synonyms that count only if the header has no other title for that name.
    - `captions` are optional columns that bear on no result, each with its possible titles. The
      first title that is there wins, and a similar title is no error.
    """
    source = table_source(source)
    preferred = synonyms
    synonyms = {**fallbacks, **preferred}
    by_arrow = read_columns(source)
    if by_arrow and _find_header(source.choices, by_arrow[0], required, synonyms)[1]:
        by_arrow = None  # the first row is not the header
    fitting = partial(_sheets_with, source, required, synonyms)
    sheet = by_arrow[0] if by_arrow else read_sheet(source, fitting=fitting)
    start, missing = _find_header(source.choices, sheet, required, synonyms)
    header = sheet.rows[start]
    place = f"{source}, row {header.number}"
    if missing:
        raise InputError(f"{place}: {_why_no_header(source.choices, header, required, missing)}")
    synonyms = {
        title: ours
        for title, ours in synonyms.items()
        if title in preferred or not candidates(source.choices, header.cells, ours, preferred)
    }
    body = by_arrow[1] if by_arrow else _body(source, sheet, start)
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
    """Whether some sheet has a header with all these columns. Only the top rows are parsed."""
    sheets = read_sheets(source, most_rows=MAX_TITLE_ROWS)
    return any(not _find_header(source.choices, sheet, names, synonyms)[1] for sheet in sheets)


def read_grid(source: TableSource, corner: str, labels: Collection[str]) -> Table:
    """Read a table whose titles are `labels`, such as the nodes of a table of travel times.

    The rows' own labels become the column `corner`. They are in the column of that title, if there
    is one, and otherwise in the first.
    """
    any_case = {column_name(label): label for label in labels}
    if len(any_case) < len(labels):  # two labels differ only in case or punctuation
        any_case = {}

    def label_of(cell: str) -> str | None:
        return cell if cell in labels else any_case.get(column_name(cell))

    def labels_in(row: Row) -> int:
        return len(set(map(label_of, row.cells)) - {None})

    def labelled(sheets: list[Sheet]) -> list[Sheet]:
        def is_header(row: Row) -> bool:
            return labels_in(row) > len(labels) / 2

        return [sheet for sheet in sheets if any(map(is_header, sheet.rows[:MAX_TITLE_ROWS]))]

    sheet = read_sheet(source, fitting=labelled)
    header = max(sheet.rows[:MAX_TITLE_ROWS], key=labels_in)
    start = sheet.rows.index(header)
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
    """The sheets that may hold the table.

    These have its header, or seem to continue its rows under another header or none. Ignoring such
    a continuation would silently lose rows.
    """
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
    """The index of the likeliest header row, and the required columns that it lacks.

    It is the first row that lacks the fewest. A row with one filled cell is probably a title, and
    loses a tie.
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
    """The rows under the header, which is at index `start`."""
    titles = sheet.rows[start].cells
    body = [row for row in sheet.rows[start + 1 :] if row.cells != titles]  # a repeated header
    if not body:
        raise InputError(f"{source}: there are no rows under the header")
    width = _titled_width(titles)
    for row in body:
        if len(row.cells) > len(titles) and any(row.cells[width:]):
            raise InputError(
                f"{source}, row {row.number}: more cells than the header's {width}; "
                "is there a separator inside a name or a number? If not, give their column a title"
            )
    return Body.of(body, len(titles))


def _refuse_overflow(source: TableSource, header: Row, body: Body, last_read: int) -> None:
    """Refuse untitled cells that may continue the last column, as a student's second exam would.

    Words after a column of numbers cannot continue it, so they pass as remarks.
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
    """Drop the rows that hold only notes beside the table, set apart by an empty column."""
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
    """Check the `wanted` columns, given by name and index, and report those left unused."""
    last_read = max(wanted.values())
    _refuse_overflow(source, header, body, last_read)
    body = _without_side_notes(header, body, last_read)
    _refuse_error_cells(source, header, body, wanted)

    width = _titled_width(header.cells)
    left_out = [index for index in range(width) if index not in wanted.values()]
    others = {header.cells[i]: next(filter(None, body.columns[i]), "") for i in left_out}
    titles = {name: header.cells[index] for name, index in wanted.items()}
    unused = [title or "(no title)" for title, cell in others.items() if title or cell]
    if any(map(any, body.columns[width:])):
        unused.append("(no title)")
    note_columns(source, titles, unused)

    def unread() -> list[tuple[str, list[str]]]:
        return [
            (header.cells[index] or f"column_{index + 1}", body.columns[index])
            for index in left_out
            if header.cells[index] or any(body.columns[index])
        ]

    columns: dict[str, list[str]] = {name: body.columns[index] for name, index in wanted.items()}
    return Table(source, body.row_numbers, columns, point_is_decimal, others, titles, unread)


def _titled_width(titles: Sequence[str]) -> int:
    """The number of columns up to the last one that has a title."""
    return max(index for index, title in enumerate(titles) if title) + 1


def _refuse_error_cells(
    source: TableSource, header: Row, body: Body, wanted: Mapping[str, int]
) -> None:
    """Refuse a spreadsheet error, such as #REF!, in the header or in a column that is read."""
    for index, title in enumerate(header.cells):
        if fault := cell_fault(title, header.number, index + 1):
            raise InputError(f"{source}, row {header.number}: a title {fault}")
    for name, index in wanted.items():
        cells = body.columns[index]
        if "#" not in cells.joined:
            continue
        for row, cell in zip(body.row_numbers, cells, strict=True):
            if fault := cell_fault(cell, row, index + 1):
                raise InputError(f"{source}, row {row}: {name} {fault}")
