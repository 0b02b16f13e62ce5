"""A CSV, Excel or Parquet file as rows of text."""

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
    number: int  # as the user's editor or spreadsheet shows it
    cells: list[str]


class Sheet(NamedTuple):
    rows: list[Row]
    point_is_decimal: bool  # False where the file may come from a country that writes 1.234,5
    name: str = ""  # in a workbook


def read_sheet(
    source: TableSource,
    keep_empty: bool = False,
    fitting: Callable[[list[Sheet]], list[Sheet]] = list,
    most_rows: int | None = None,
) -> Sheet:
    """Of a workbook's sheets, the only one that `fitting` lets through."""
    sheets = read_sheets(source, keep_empty, most_rows)
    sheet, *rivals = fitting(sheets) or sheets[:1] if len(sheets) > 1 else sheets
    if rivals:
        names = ", ".join(repr(each.name) for each in (sheet, *rivals))
        table = f"{column_name(source.role)}=" if source.role else ""
        raise InputError(
            f"{source}: any of the sheets {names} may be meant; "
            f"name one with {setting('sheet', table + 'NAME')}, "
            "or put all their rows on one sheet"
        )
    if named := source.choices.choice_of_sheet(source.role, sheet.name):
        source.choices.used_sheets.add(named)
    if named or len(sheets) > 1:
        others = ", ".join(repr(other.name) for other in sheets if other is not sheet)
        note(source, f"read the sheet {sheet.name!r}" + f", and not {others}" * bool(others))
    return sheet


def read_sheets(
    source: TableSource, keep_empty: bool = False, most_rows: int | None = None
) -> list[Sheet]:
    """Those that have any cell filled. Other files than workbooks have one.

    Text is read no further than its first `most_rows` filled rows.
    """
    if isinstance(source, TableFile):
        check_size(source.path)
    if is_json(source):
        raise InputError(f"{source}: JSON is not read as a table; save it as CSV, Excel or Parquet")
    try:
        if isinstance(source, TableInMemory):
            sheets = [Sheet(frame_rows(source, source.frame), True)]
        elif source.suffix == ".parquet":
            sheets = [_parquet(source)]
        elif source.suffix in EXCEL_SUFFIXES:
            sheets = [Sheet(_rows(values), True, name) for name, values in read_workbook(source)]
        else:
            text = _plain(read_text(source.path))
            lines = delimited_rows(source, text, delimiter := _delimiter(text))
            lines = islice((r for r in lines if any(r.cells)), most_rows) if most_rows else lines
            sheets = [Sheet(list(lines), delimiter != ";")]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"{source}: {error}") from None
    filled = [
        sheet if keep_empty else sheet._replace(rows=rows)
        for sheet in sheets
        if (rows := [row for row in sheet.rows if any(row.cells)])
    ]
    if not filled:
        raise InputError(
            f"{source}: the {'table' if isinstance(source, TableInMemory) else 'file'} is empty"
        )
    return filled


def cell_fault(cell: str, row: int, column: int) -> str | None:
    """What is wrong, if a spreadsheet has left no value here. Both count from 1."""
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
    """The text and the delimiter of a file that is large enough to be worth importing Arrow."""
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
    """Of the whole table, or of a part that starts in its corner."""
    check_cells(source, *frame.shape)
    if frame.columns.nlevels > 1:
        raise InputError(f"{source}: the columns have {frame.columns.nlevels} levels; keep one")
    titles = list(frame.columns)
    if source.has_index:
        titles = [*frame.index.names, *titles]
        frame = frame.reset_index(allow_duplicates=True)
    rows = _rows(frame.astype(object).where(frame.notna(), None).to_numpy().tolist())
    return [Row(PARQUET_HEADER, list(map(_text, titles)))] * source.has_header + rows


def _rows(values: Iterable[Sequence[object]]) -> list[Row]:
    return [Row(number, list(map(_text, row))) for number, row in enumerate(values, 1)]


def _text(value: object) -> str:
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
    """Text that looks the same is the same."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\u00a0", " ")


def tidy_cell(cell: str) -> str:
    cell = cell.strip()
    guarded = cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS)  # see `write_table`
    return cell[1:] if guarded else cell
