"""A large matrix of plain numbers, read without making text of each cell.

What decides a matrix's labels is its first row and column, its top left corner, its diagonal, and
which cells are empty. An outline has these as they are and 1 in every other cell, so it goes
through the same checks as the whole would. Anything unusual is left to the cell-by-cell reader.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data.cells import Row, delimited_rows, frame_rows, large_text
from data.errors import InputError
from data.frames import InMemory
from data.matrix_labels import SAMPLED
from data.workbook import check_cells

LINES_AT_ONCE = 100


class Outline(NamedTuple):
    rows: list[Row]
    inner: np.ndarray  # all but the first row and column, with NaN where a cell is empty


def read_outline(path: Path) -> Outline | None:
    if isinstance(path, InMemory):
        return _of_frame(path)
    found = large_text(path)
    return _of_text(path, *found) if found else None


def _of_text(path: Path, text: str, delimiter: str) -> Outline | None:
    if delimiter == ";":  # a point may then group thousands
        return None
    top, *lines = text.rstrip("\n").split("\n")
    width = top.count(delimiter)
    if min(len(lines), width) <= SAMPLED or any(line.count(delimiter) != width for line in lines):
        return None
    if (inner := _parsed(lines, delimiter, width)) is None:
        return None
    edge = [top, *(line[: line.index(delimiter) + 1] for line in lines)]
    try:
        header, *firsts = delimited_rows(path, "\n".join(edge), delimiter)
    except InputError:
        return None
    if len(firsts) != len(lines) or len(header.cells) != width + 1:  # by quotation marks
        return None

    def cells(row: int, start: int, end: int) -> list[str]:
        return [cell.strip() for cell in lines[row].split(delimiter, end + 1)[start + 1 : end + 1]]

    return _outline(header, firsts, inner, cells)


def _parsed(lines: list[str], delimiter: str, width: int) -> np.ndarray | None:
    """Arrow is much faster on one long column than on thousands of short ones."""
    import pyarrow as pa
    from pyarrow import csv

    read = partial(
        csv.read_csv,
        read_options=csv.ReadOptions(column_names=["cell"], use_threads=False),
        parse_options=csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
        convert_options=csv.ConvertOptions(column_types={"cell": pa.float64()}, null_values=[""]),
    )
    inner = np.empty((len(lines), width))
    for first in range(0, len(lines), LINES_AT_ONCE):
        some = (line.partition(delimiter)[2] for line in lines[first : first + LINES_AT_ONCE])
        column = (delimiter.join(some) + delimiter).encode().replace(delimiter.encode(), b"\n")
        try:
            table = read(pa.py_buffer(column)).combine_chunks()
        except pa.ArrowInvalid:
            return None
        values = np.asarray(table.to_batches()[0].to_tensor(null_to_nan=True))
        if np.isnan(values).sum() != table["cell"].null_count:  # nan is written out
            return None
        inner[first : first + LINES_AT_ONCE] = values.reshape(-1, width)
    return inner


def _of_frame(path: InMemory) -> Outline | None:
    frame = path.frame
    left, top = int(not path.has_index), int(not path.has_header)
    if min(frame.shape) <= SAMPLED + 1 or frame.index.nlevels > 1:
        return None
    if any(dtype.kind not in "fiu" for dtype in frame.dtypes.iloc[left:]):
        return None
    check_cells(path, *frame.shape)
    inner = frame.iloc[top:, left:].to_numpy(np.float64, na_value=np.nan)
    header = frame_rows(path, frame.iloc[:1])[0]
    _, *firsts = frame_rows(path, frame.iloc[:, :1])

    def cells(row: int, start: int, end: int) -> list[str]:
        return [_written(value) for value in inner[row, start:end].tolist()]

    return _outline(header, firsts, inner, cells)


def _written(value: float) -> str:
    return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)


def _outline(
    header: Row, firsts: Sequence[Row], inner: np.ndarray, cells: Callable[..., list[str]]
) -> Outline | None:
    """`cells(row, start, end)` gives the true text of a part of `inner`."""
    empty, corner = np.isnan(inner), header.cells[0]
    if empty.all(axis=0).any() or empty.all(axis=1).any() or (inner == -np.inf).any():
        return None
    if not any(header.cells[1:]) or not all(first.cells[0] for first in firsts):
        return None
    rows, width = [header], inner.shape[1]
    for place, (number, (first, *_)) in enumerate(firsts):
        filled = ["1"] * width
        if first == corner:  # the header may be here again
            filled = cells(place, 0, width)
        elif empty[place].any():
            filled = np.array(["1", ""], object)[empty[place].astype(np.intp)].tolist()
        if place < SAMPLED:
            filled[:SAMPLED] = cells(place, 0, SAMPLED)
        if place < width and inner[place, place] == 0:
            filled[place : place + 1] = cells(place, place, place + 1)
        rows.append(Row(number, [first, *filled]))
    return Outline(rows, inner)
