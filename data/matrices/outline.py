"""A fast path for a large matrix of plain numbers, which makes no text of its inner cells.

Only the first row and column can hold labels, so only they are kept as text. A file with anything
unusual in it is left to the general reader.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from data.errors import InputError
from data.tables.cells import Row, delimited_rows, frame_rows, large_text
from data.tables.sources import TableInMemory, TableSource
from data.tables.workbook import check_cells

SHORTEST_SIDE = 52
LINES_AT_ONCE = 100


class Outline(NamedTuple):
    top: Row
    left: list[Row]  # each later row, of which only the first cell counts
    inner: np.ndarray  # all the other cells, with NaN where one is empty


def read_outline(source: TableSource) -> Outline | None:
    """The outline of a large, regular matrix; None for anything else."""
    if isinstance(source, TableInMemory):
        outline = _of_frame(source)
    else:
        found = large_text(source)
        outline = _of_text(source, *found) if found else None
    return outline if outline and _is_regular(outline) else None


def _is_regular(outline: Outline) -> bool:
    """Whether there is no title, margin or empty line to find, and no cost to refuse."""
    top, left, inner = outline
    is_empty = np.isnan(inner)
    if is_empty.all(axis=0).any() or is_empty.all(axis=1).any() or (inner == -np.inf).any():
        return False
    return any(top.cells[1:]) and all(row.cells[0] for row in left)


def _of_text(source: TableSource, text: str, delimiter: str) -> Outline | None:
    if delimiter == ";":  # a point may then group thousands
        return None
    top, *lines = text.rstrip("\n").split("\n")
    width = top.count(delimiter)
    if min(len(lines), width) < SHORTEST_SIDE or any(
        line.count(delimiter) != width for line in lines
    ):
        return None
    if (inner := _parsed(lines, delimiter, width)) is None:
        return None
    edge = [top, *(line[: line.index(delimiter) + 1] for line in lines)]
    try:
        header, *firsts = delimited_rows(source, "\n".join(edge), delimiter)
    except InputError:
        return None
    if len(firsts) != len(lines) or len(header.cells) != width + 1:  # by quotation marks
        return None
    return Outline(header, firsts, inner)


def _parsed(lines: list[str], delimiter: str, width: int) -> np.ndarray | None:
    """The numbers after each line's first cell; None if any is not a plain number.

    They are given to Arrow as one long column, which it reads much faster than thousands of short
    ones.
    """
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


def _of_frame(source: TableInMemory) -> Outline | None:
    frame = source.frame
    # Without an index or a header, the frame's own first column or row is the outline's edge.
    left = 0 if source.has_index else 1
    top = 0 if source.has_header else 1
    if min(frame.shape) < SHORTEST_SIDE or frame.index.nlevels > 1:
        return None
    if any(dtype.kind not in "fiu" for dtype in frame.dtypes.iloc[left:]):
        return None
    check_cells(source, *frame.shape)
    inner = frame.iloc[top:, left:].to_numpy(np.float64, na_value=np.nan)
    header = frame_rows(source, frame.iloc[:1])[0]
    _, *firsts = frame_rows(source, frame.iloc[:, :1])
    return Outline(header, firsts, inner)
