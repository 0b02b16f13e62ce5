"""A workbook's cells as a spreadsheet shows them."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, cast

from data.errors import InputError
from data.tables.notes import note
from data.tables.sources import TableFile, TableSource

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

MAX_CELLS = 25_000_000
UNSAVED = "#UNSAVED!"  # stands for a formula whose value no spreadsheet has saved

_FORMULA = re.compile(rb"<(\w+:)?f[ >]")
_PADDED = re.compile(r'(?=.*0.*0)(("[^"]*"|\\.|-)*0)+')  # as 0000, 000-000 or "S"0000
_MAY_BE_PADDED = re.compile(rb'formatCode="[^".]*0(\\?-)?0"')

Values = list[list[object]]  # by row and column


def check_cells(source: TableSource | Path, rows: int, columns: int) -> None:
    """Refuse too many cells. The size of a compressed file says little about their number."""
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{source}: {rows:,} rows of {columns:,} cells "
            f"are over the limit of {MAX_CELLS:,} cells"
        )


def read_workbook(source: TableFile) -> Iterator[tuple[str, Values]]:
    """The name and cells of each sheet that the user named, or else of each visible sheet."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    path = source.path
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [
            sheet.name
            for sheet in sheets
            if source.choices.choice_of_sheet(source.role, sheet.name)
        ]
        if not names:
            for sheet in sheets:
                if sheet.visible == SheetVisibleEnum.Visible:
                    names.append(sheet.name)
                else:
                    note(path, f"left out the hidden sheet {sheet.name!r}")
        for name in names:
            yield name, _values(path, book, name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from None


def _values(path: Path, book: "CalamineWorkbook", name: str) -> Values:
    sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    last_row, last_column = sheet.end or (0, 0)
    check_cells(path, last_row + 1, last_column + 1)
    values = cast(
        Values, sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    )
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        _add_formats_and_formulas(path, name, values)
    # A merged cell counts in each of its rows, as a day does beside its periods.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        if column > last_column:
            continue
        for row in values[top + 1 : bottom + 1]:
            row[column] = values[top][column]
    return values


def _add_formats_and_formulas(path: Path, name: str, values: Values) -> None:
    """Give numbers their leading zeros, and mark the formulas that have no saved value.

    calamine sees neither formats nor formulas. openpyxl does, but is ten times slower, so it is
    used only if the workbook's XML shows that there are some.
    """
    with zipfile.ZipFile(path) as archive:

        def has(part: str, pattern: re.Pattern[bytes]) -> bool:
            return any(pattern.search(archive.read(n)) for n in archive.namelist() if part in n)

        if not (has("styles", _MAY_BE_PADDED) or has("worksheets/", _FORMULA)):
            return
        # XlsxWriter saves 0 for every formula, and asks the spreadsheet to work them out.
        stale = has("workbook.xml", re.compile(rb'fullCalcOnLoad="(1|true)"'))
    from openpyxl import load_workbook

    book = load_workbook(path, read_only=True)
    book[name].reset_dimensions()
    for cell in (cell for row in book[name].rows for cell in row if cell.value is not None):
        check_cells(path, cell.row, cell.column)
        _grow(values, cell.row, cell.column)
        row = values[cell.row - 1]
        column = cell.column - 1
        value = row[column]
        if cell.data_type == "f" and (value is None or (stale and value == 0)):
            row[column] = UNSAVED
        elif isinstance(value, int | float) and value >= 0 and value % 1 == 0:
            row[column] = _padded(int(value), cell.number_format) or value
    book.close()


def _grow(values: Values, rows: int, columns: int) -> None:
    """Pad to at least this size. calamine stops at the last value, and formulas may lie beyond."""
    width = len(values[0]) if values else 0
    values.extend([None] * width for _ in range(rows - len(values)))
    if columns > width:
        for row in values:
            row.extend([None] * (columns - width))


def _padded(value: int, number_format: str) -> str | None:
    """The number as a format such as 0000 or "S"000 shows it; None for any other format."""
    if not _PADDED.fullmatch(number_format):
        return None
    parts = re.findall(r'"[^"]*"|\\.|.', number_format)
    digits = str(value).zfill(parts.count("0"))
    first = len(digits) - parts.count("0") + 1  # the first place takes any digits too many
    places = iter([digits[:first], *digits[first:]])
    return "".join(next(places) if part == "0" else part.strip('"\\') for part in parts)
