"""A CSV, gzip, Parquet or Excel file of trips, as batches of the columns that matter."""

import csv
import gzip
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from bs4.dammit import EncodingDetector

from data.errors import InputError
from data.formats.trips.layout import find_columns, place_columns, why_no_header
from data.tables.cells import read_sheet
from data.tables.choices import Choices
from data.tables.reader import MAX_TITLE_ROWS
from data.tables.sources import EXCEL_SUFFIXES, TableFile, TableInMemory, TableSource

BATCH_ROWS = 100_000
MAX_LINE_CHARACTERS = 100_000

_Rows = Iterator[tuple[int, Sequence[str]]]
_Find = Callable[[str, Sequence[str]], dict[str, int]]


class Batch(NamedTuple):
    row_numbers: np.ndarray
    cells: pd.DataFrame  # under the names in `layout`
    is_ragged: np.ndarray


def read_batches(source: TableSource, optional: Sequence[str]) -> Iterator[Batch]:
    """Stream the trips. `optional` names the columns to read beyond places and the pickup time."""
    find = partial(find_columns, source, optional=optional)
    if isinstance(source, TableInMemory):
        return _frame_batches(source.frame, source.choices, find)
    if source.suffix == ".parquet":
        return _parquet_batches(source, find)
    is_workbook = source.suffix in EXCEL_SUFFIXES
    return _row_batches(
        iter(read_sheet(source).rows) if is_workbook else _text_rows(source), source.choices, find
    )


def _frame_batches(frame: pd.DataFrame, choices: Choices, find: _Find) -> Iterator[Batch]:
    if any(frame.index.names):  # such as the time, after `set_index`
        frame = frame.reset_index(allow_duplicates=True)
    header = list(map(str, frame.columns))
    if not place_columns(choices, header):
        raise InputError(why_no_header(header))
    found = find("header", header)
    for first in range(0, len(frame), BATCH_ROWS):
        cells = frame.iloc[first : first + BATCH_ROWS, list(found.values())]
        cells = cells.set_axis(list(found), axis=1).reset_index(drop=True)
        yield Batch(first + np.arange(len(cells)), cells, np.zeros(len(cells), bool))


def _parquet_batches(source: TableFile, find: _Find) -> Iterator[Batch]:
    with source.path.open("rb") as stream, pq.ParquetFile(stream, pre_buffer=False) as file:
        header = file.schema_arrow.names
        if not place_columns(source.choices, header):
            raise InputError(why_no_header(header))
        names = {header[place]: column for column, place in find("header", header).items()}
        first_row = 1
        for batch in file.iter_batches(BATCH_ROWS, columns=list(names), use_threads=False):
            cells = batch.to_pandas(ignore_metadata=True).rename(columns=names)
            yield Batch(first_row + np.arange(len(cells)), cells, np.zeros(len(cells), bool))
            first_row += len(cells)


def _text_rows(source: TableFile) -> _Rows:
    """Stream a CSV file. Its delimiter is the one under which the header names the most places."""
    with (gzip.open if source.suffix == ".gz" else open)(source.path, "rb") as stream:
        # The cells that matter are ASCII, so the encoding of the others can do no harm.
        start = stream.read(4)
        after_mark, encoding = EncodingDetector.strip_byte_order_mark(start)
        stream.seek(len(start) - len(after_mark))
        file = io.TextIOWrapper(stream, encoding or "utf-8", errors="replace")
        head = [file.readline(MAX_LINE_CHARACTERS) for _ in range(MAX_TITLE_ROWS)]
        if any("\0" in line for line in head):
            raise InputError("not a CSV file; unpack it, or save it as 'CSV UTF-8'")
        if MAX_LINE_CHARACTERS in map(len, head):
            raise InputError(f"not a CSV file: a line has over {MAX_LINE_CHARACTERS:,} characters")
        delimiter = max(
            ",;\t|",
            key=lambda mark: sum(place_columns(source.choices, s.split(mark)) for s in head),
        )
        reader = csv.reader(chain(head, file), delimiter=delimiter, strict=True)
        try:
            yield from ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
        except csv.Error as error:
            fault = f"row {reader.line_num}: a quotation mark is astray here or above ({error})"
            raise InputError(fault) from None


def _row_batches(rows: _Rows, choices: Choices, find: _Find) -> Iterator[Batch]:
    positions, width = _read_header(rows, choices, find)
    pick = itemgetter(*positions.values())
    blank = ("",) * len(positions)
    # Some months end each row with empty fields that the header lacks, which is harmless.
    # A short row is not if it ends at a cell that we read, as that may have lost digits.
    least = min(width, max(positions.values()) + 2)
    while True:
        numbers, records = [], []
        for number, cells in islice(rows, BATCH_ROWS):
            is_ragged = len(cells) < least or "".join(cells[width:]).strip()
            numbers.append(number)
            records.append(blank if is_ragged else pick(cells))
        if not records:
            return
        frame = pd.DataFrame(records, columns=list(positions), dtype="str")
        yield Batch(np.array(numbers), frame, np.array([record is blank for record in records]))


def _read_header(rows: _Rows, choices: Choices, find: _Find) -> tuple[dict[str, int], int]:
    """Consume the rows up to the header; return its known columns and its width."""
    passed: list[str] = []
    for number, cells in islice(rows, MAX_TITLE_ROWS):
        if place_columns(choices, cells):
            return find(f"row {number}", cells), len(cells)
        passed.extend(cells)
    raise InputError(why_no_header(passed) if passed else "the file is empty")
