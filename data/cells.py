"""A CSV, Excel or Parquet file as rows of text."""

import csv
import io
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from data.errors import InputError
from data.text import check_size, read_text

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
FORMULA_STARTS = ("=", "+", "-", "@")
TOTALS = ("total", "totals", "grand total", "sum")
SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
MAX_CELLS = 25_000_000


class Row(NamedTuple):
    number: int  # as the user's editor or spreadsheet shows it
    cells: list[str]


class Sheet(NamedTuple):
    rows: list[Row]
    point_is_decimal: bool  # False where the file may come from a country that writes 1.234,5


def read_sheet(path: Path, keep_empty: bool = False) -> Sheet:
    check_size(path)
    try:
        if path.suffix.lower() == ".parquet":
            sheet = _parquet(path)
        elif path.suffix.lower() in EXCEL_SUFFIXES:
            sheet = _excel(path)
        else:
            sheet = _delimited(path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    tidy = [Row(number, [_tidy(cell) for cell in cells]) for number, cells in sheet.rows]
    rows = [row for row in tidy if any(row.cells)]
    if not rows:
        raise InputError(f"{path}: the file is empty")
    return sheet._replace(rows=tidy if keep_empty else rows)


def _delimited(path: Path) -> Sheet:
    from clevercsv import Detector

    text = read_text(path)
    dialect = Detector().detect(text[:20_000], delimiters=list(",;\t|")) if text.strip() else None
    delimiter = dialect.delimiter if dialect and dialect.delimiter else ","
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return Sheet([Row(reader.line_num, cells) for cells in reader], delimiter != ";")
    except csv.Error as error:
        raise InputError(
            f"{path}, row {reader.line_num}: a quotation mark is astray ({error})"
        ) from None


def _excel(path: Path) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheet = book.get_sheet_by_index(0, load_merged_cells=path.suffix.lower() != ".ods")
        last_row, last_column = sheet.end or (0, 0)
        _check_cells(path, last_row + 1, last_column + 1)
        values = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from None
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():  # a day over its periods
        for row in values[top + 1 : bottom + 1] if column <= last_column else ():
            row[column] = values[top][column]
    return Sheet([Row(n, [_text(v) for v in row]) for n, row in enumerate(values, 1)], True)


def _parquet(path: Path) -> Sheet:
    import pyarrow.parquet as pq

    about = pq.read_metadata(path)
    _check_cells(path, about.num_rows, about.num_columns)
    table = pq.read_table(path)
    records = zip(*(column.to_pylist() for column in table.columns), strict=True)
    rows = [Row(n, [_text(v) for v in record]) for n, record in enumerate(records, 1)]
    return Sheet([Row(0, table.column_names), *rows], True)


def _check_cells(path: Path, rows: int, columns: int) -> None:
    """These files are compressed, so their size says little."""
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{path}: {rows:,} rows of {columns:,} cells are over the limit of {MAX_CELLS:,} cells"
        )


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # a spreadsheet holds the name 46 as the number 46.0
    return "" if value is None else str(value)


def _tidy(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ").strip()
    guarded = cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS)  # see `write_table`
    return cell[1:] if guarded else cell
