"""Turns a CSV, Excel or Parquet file, or a DataFrame, into rows of text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from data.errors import InputError
from data.mentions import setting
from data.tables.choices import column_name
from data.tables.notes import note
from data.tables.sources import EXCEL_SUFFIXES, TableFile, TableInMemory, TableSource
from data.tables.text import check_size, is_json, read_text
from data.tables.workbook import MAX_CELLS as MAX_CELLS
from data.tables.workbook import UNSAVED, check_cells, read_workbook

if TYPE_CHECKING:
    import pandas as pd

LARGE_BYTES = 500_000
FORMULA_STARTS = ("=", "+", "-", "@")
TOTALS = ("total", "totals", "grand total", "sum")
SPREADSHEET_ERROR = re.compile(r"#N/?[ADV]|#[A-Z/0_]+[!?]|#{3,}")
PARQUET_HEADER = 0  # the number of the row that holds a Parquet file's column names

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


class Row(NamedTuple):
    """One row of a sheet, with each cell as text."""

    number: int  # as the user's editor or spreadsheet shows it
    cells: list[str]


class Sheet(NamedTuple):
    """The rows of a file, or of one sheet in a workbook."""

    rows: list[Row]
    point_is_decimal: bool  # False where the file may come from a country that writes 1.234,5
    name: str = ""  # in a workbook


def read_sheet(
    source: TableSource,
    keep_empty: bool = False,
    fitting: Callable[[list[Sheet]], list[Sheet]] = list,
    most_rows: int | None = None,
) -> Sheet:
    """The one sheet that holds the table.

    Of a workbook's several sheets, `fitting` picks those that might. More than one is an error.
    If none fits, the first is returned, so that the caller can say what it lacks.
    """
    sheets = read_sheets(source, keep_empty, most_rows)
    possible = sheets
    if len(sheets) > 1:
        possible = fitting(sheets) or sheets[:1]
    if len(possible) > 1:
        names = ", ".join(repr(each.name) for each in possible)
        example = f"{column_name(source.role)}=NAME" if source.role else "NAME"
        raise InputError(
            f"{source}: any of the sheets {names} may be meant; "
            f"name one with {setting('sheet', example)}, or put all their rows on one sheet"
        )
    [sheet] = possible
    choice = source.choices.choice_of_sheet(source.role, sheet.name)
    if choice:
        source.choices.used_sheets.add(choice)
    others = ", ".join(repr(other.name) for other in sheets if other is not sheet)
    if others:
        note(source, f"read the sheet {sheet.name!r}, and not {others}")
    elif choice:
        note(source, f"read the sheet {sheet.name!r}")
    return sheet


def read_sheets(
    source: TableSource, keep_empty: bool = False, most_rows: int | None = None
) -> list[Sheet]:
    """Every sheet that has a filled cell. A source that is not a workbook has one sheet.

    Empty rows are dropped unless `keep_empty` is set. A text file is read no further than its
    first `most_rows` filled rows.
    """
    if isinstance(source, TableFile):
        check_size(source.path)
    if is_json(source):
        raise InputError(f"{source}: JSON is not read as a table; save it as CSV, Excel or Parquet")
    try:
        sheets = _all_sheets(source, most_rows)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"{source}: {error}") from None
    filled = []
    for sheet in sheets:
        rows = [row for row in sheet.rows if any(row.cells)]
        if rows:
            filled.append(sheet if keep_empty else sheet._replace(rows=rows))
    if not filled:
        kind = "file" if isinstance(source, TableFile) else "table"
        raise InputError(f"{source}: the {kind} is empty")
    return filled


def _all_sheets(source: TableSource, most_rows: int | None) -> list[Sheet]:
    if isinstance(source, TableInMemory):
        return [Sheet(frame_rows(source, source.frame), point_is_decimal=True)]
    if source.suffix == ".parquet":
        return [_parquet(source)]
    if source.suffix in EXCEL_SUFFIXES:
        return [Sheet(_rows(values), True, name) for name, values in read_workbook(source)]
    text = _plain(read_text(source.path))
    delimiter = _delimiter(text)
    rows = delimited_rows(source, text, delimiter)
    if most_rows:
        rows = islice((row for row in rows if any(row.cells)), most_rows)
    return [Sheet(list(rows), point_is_decimal=delimiter != ";")]


def cell_fault(cell: str, row: int, column: int) -> str | None:
    """The fault in words, if the cell holds an error such as #REF! and not a value.

    `row` and `column` count from 1.
    """
    if not SPREADSHEET_ERROR.fullmatch(cell):
        return None
    from openpyxl.utils import get_column_letter

    letters = get_column_letter(column)
    if cell == UNSAVED:
        return (
            f"is a formula with no saved value, in cell {letters}{row}; "
            "open the file in a spreadsheet, recalculate and save it"
        )
    return f"{cell!r} is an error, in cell {letters}{row}; mend it or clear it"


def large_text(source: TableSource) -> tuple[str, str] | None:
    """The text and delimiter of a text file so large that importing Arrow pays; else None."""
    if source.suffix in (*EXCEL_SUFFIXES, ".parquet") or isinstance(source, TableInMemory):
        return None
    check_size(source.path)
    if source.path.stat().st_size < LARGE_BYTES:
        return None
    text = _plain(read_text(source.path))
    return text, _delimiter(text)


def _delimiter(text: str) -> str:
    sample = text[:20_000]
    if not (sample.strip() and re.search("[;\t|]", sample)):
        return ","
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=list(",;\t|"))
    return dialect.delimiter if dialect and dialect.delimiter else ","


def delimited_rows(source: TableSource, text: str, delimiter: str) -> Iterator[Row]:
    """Parse CSV text. A stray quotation mark is refused, since it would swallow later rows."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    tidy = tidy_cell if "'" in text else str.strip
    try:
        yield from (Row(reader.line_num, list(map(tidy, cells))) for cells in reader)
    except csv.Error as error:
        raise InputError(
            f"{source}, row {reader.line_num}: a quotation mark is astray ({error})"
        ) from None


def _parquet(source: TableFile) -> Sheet:
    import pyarrow.parquet as pq

    about = pq.read_metadata(source.path)
    check_cells(source, about.num_rows, about.num_columns)
    table = pq.read_table(source.path)
    # pandas stores its index last, and shows it first.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    order = sorted(range(len(names)), key=lambda place: names[place] not in index)
    titles = [_text(re.sub(r"^__index_level_\d+__$", "", names[place])) for place in order]
    records = zip(*(table.column(place).to_pylist() for place in order), strict=True)
    return Sheet([Row(PARQUET_HEADER, titles), *_rows(records)], True)


def frame_rows(source: TableInMemory, frame: "pd.DataFrame") -> list[Row]:
    """The rows of a DataFrame, or of a top left part of it. An index becomes the first column."""
    check_cells(source, *frame.shape)
    if frame.columns.nlevels > 1:
        raise InputError(f"{source}: the columns have {frame.columns.nlevels} levels; keep one")
    titles = list(frame.columns)
    if source.has_index:
        titles = [*frame.index.names, *titles]
        frame = frame.reset_index(allow_duplicates=True)
    rows = _rows(frame.astype(object).where(frame.notna(), None).to_numpy().tolist())
    if not source.has_header:
        return rows
    return [Row(PARQUET_HEADER, list(map(_text, titles))), *rows]


def _rows(values: Iterable[Sequence[object]]) -> list[Row]:
    return [Row(number, list(map(_text, row))) for number, row in enumerate(values, 1)]


def _text(value: object) -> str:
    """A typed cell as the text that a CSV file would hold for it."""
    if isinstance(value, str):
        return tidy_cell(_plain(value))
    if isinstance(value, float):  # a spreadsheet holds the name 46 as the number 46.0
        return str(int(value) if value.is_integer() else value)
    if isinstance(value, datetime):  # the `value` of pandas' times is in nanoseconds
        return str(value)
    if isinstance(value, timedelta):
        return str(timedelta(seconds=value.total_seconds()))
    return "" if value is None else str(getattr(value, "value", value))  # an error cell has one


def _plain(text: str) -> str:
    """Drop invisible characters and normalise the rest, so that what looks equal is equal."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\u00a0", " ")


def tidy_cell(cell: str) -> str:
    """Strip spaces, and the apostrophe that `write_table` puts before text such as =1+1."""
    cell = cell.strip()
    guarded = cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS)  # see `write_table`
    return cell[1:] if guarded else cell
