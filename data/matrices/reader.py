"""Reads a matrix from a table, from `.npy` or JSON, or from OR-Library text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from data.errors import InputError
from data.matrices.checks import refuse_pairs, refuse_summaries
from data.matrices.json_rows import json_rows
from data.matrices.labels import DASHES, FORBIDDING, labelled_sides, without_row_numbers
from data.matrices.layout import Label, checked_labels, find_layout
from data.matrices.outline import Outline, read_outline
from data.tables.cells import MAX_CELLS, Row, Sheet, cell_fault, read_sheet
from data.tables.numerals import decimal_marks, has_unit, number, plain_numbers, readings
from data.tables.sources import EXCEL_SUFFIXES, TableFile, TableInMemory, TableSource, table_source
from data.tables.text import is_json

ADVICE = "give a number, or inf to forbid the pair"
_TYPED = (*EXCEL_SUFFIXES, ".parquet")  # formats whose cells are not cut out of lines of text


@dataclass(frozen=True)
class Matrix:
    """Costs or distances. A value of inf forbids its pair."""

    values: np.ndarray  # inf where a cell is empty
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None


def read_matrix(
    source: TableSource | Path,
    between_places: bool = False,
) -> Matrix:
    """Read a matrix and any labels. With `between_places`, the diagonal may hold dashes."""
    source = table_source(source)
    if source.suffix == ".npy":
        return Matrix(_npy(source))
    if isinstance(source, TableFile) and is_json(source):
        rows = json_rows(source, "distance" if between_places else "cost")
        return Matrix(_numbers(source, rows).reshape(len(rows), -1))
    if isinstance(source, TableInMemory):
        source = without_row_numbers(source)
    outline = read_outline(source)
    matrix = _of_outline(source, outline, between_places) if outline else None
    matrix = matrix or _cell_by_cell(source, between_places)
    refuse_summaries(source, "row", matrix.row_labels or [], matrix.values)
    refuse_summaries(source, "column", matrix.column_labels or [], matrix.values.T)
    return matrix


def _cell_by_cell(source: TableSource, between_places: bool) -> Matrix:
    """The general reader, for a matrix in any layout."""
    every_row, point_is_decimal, _ = read_sheet(source, keep_empty=True, fitting=_with_numbers)
    rows = [row for row in every_row if any(row.cells)]
    if all(len(row.cells) == 1 for row in rows) and source.suffix not in _TYPED:
        rows = [Row(row.number, row.cells[0].split()) for row in rows]
        if _is_or_library(source, rows):
            return Matrix(_or_library(source, rows))
    if not between_places:
        refuse_pairs(source, rows)
    body, column_numbers, row_labels, column_labels = find_layout(source, rows, between_places)
    # Without row labels, an empty row keeps its place, unless a header of places gives the order.
    keeps_empty_rows = not between_places if column_labels else body[0] == rows[0]
    if keeps_empty_rows and not row_labels:
        above = [row.number for row in rows if row.number < body[0].number]
        body = _with_forbidden_rows(source, body, every_row, max(above, default=0))
    if between_places:
        for place, row in enumerate(body[: len(column_numbers)]):
            if row.cells[place] in DASHES:
                row.cells[place] = ""
    values = _numbers(source, body, column_numbers, point_is_decimal)
    return Matrix(values.reshape(len(body), -1), row_labels, column_labels)


def _of_outline(source: TableSource, outline: Outline, between_places: bool) -> Matrix | None:
    """The fast reader. It returns None if the first row or column needs the general one."""
    top, left, inner = outline
    sides = labelled_sides(source, top, [row.cells[0] for row in left], between_places)
    first_row = 1 if sides in ("columns", "both") else 0
    first_column = 1 if sides in ("rows", "both") else 0
    if first_row and any(row.cells[0] == top.cells[0] for row in left):  # the header again?
        return None
    down = [Label(number, 1, cells[0]) for number, cells in [top, *left][first_row:]]
    across = [Label(top.number, n, cell) for n, cell in enumerate(top.cells, 1)][first_column:]
    row_labels = checked_labels(source, "row", down, between_places) if first_column else None
    column_labels = checked_labels(source, "column", across, between_places) if first_row else None

    values = np.empty((len(down), len(across)))
    values[1 - first_row :, 1 - first_column :] = inner
    values[np.isnan(values)] = np.inf
    for line, edge, labels in (values[0], across, column_labels), (values[:, 0], down, row_labels):
        if labels is None:
            if (numbers := plain_numbers([cell.text or "inf" for cell in edge])) is None:
                return None
            line[:] = numbers
    return Matrix(values, row_labels, column_labels)


def _with_numbers(sheets: list[Sheet]) -> list[Sheet]:
    return [
        sheet for sheet in sheets if any(readings(cell) for row in sheet.rows for cell in row.cells)
    ]


def _npy(source: TableSource) -> np.ndarray:
    try:
        stored = (
            np.asarray(source.content)
            if isinstance(source, TableInMemory)
            else np.lib.format.open_memmap(source.path, "r")
        )
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{source}: not a .npy file of numbers: {error}") from None
    if stored.ndim != 2 or stored.dtype.kind not in "fiub":
        raise InputError(
            f"{source}: {stored.dtype} of shape {stored.shape} is no matrix of numbers"
        )
    if max(stored.size, *stored.shape) > MAX_CELLS:
        raise InputError(f"{source}: shape {stored.shape} is over the limit of {MAX_CELLS:,} cells")
    values = np.array(stored, np.float64, order="C")
    if (unusable := ~(values > -np.inf)).any():
        row, column = np.unravel_index(unusable.argmax(), values.shape)
        cause = f"{values[row, column]} is not a cost; {ADVICE}"
        raise InputError(f"{source}, row {row}, column {column} (from 0): {cause}")
    return values


def _is_or_library(source: TableSource, rows: list[Row]) -> bool:
    """Whether the size n stands alone in the first line, with costs on the lines after it."""
    size, *others = rows[0].cells
    if others or not size.isdecimal():
        return False
    if any(len(row.cells) > 1 for row in rows):
        return True
    return source.suffix == ".txt" and len(rows) - 1 == float(size) ** 2


def _or_library(source: TableSource, rows: list[Row]) -> np.ndarray:
    size, values = rows[0].cells[0], _numbers(source, rows[1:])
    if len(values) != float(size) * float(size):
        raise InputError(
            f"{source}, row {rows[0].number}: the size {size} announces {size} x {size} costs, "
            f"but {len(values):,} follow"
        )
    return values.reshape(int(size), int(size))


def _with_forbidden_rows(
    source: TableSource, rows: list[Row], every_row: list[Row], header: int
) -> list[Row]:
    """Put back the empty rows under row `header`, since leaving one out would shift those below."""
    end = math.inf if source.suffix == ".parquet" else rows[-1].number
    empty = [row for row in every_row if not any(row.cells) and header < row.number < end]
    if empty and not header and source.suffix in EXCEL_SUFFIXES:
        raise InputError(
            f"{source}, row {empty[0].number}: the row is empty; delete it, or fill it with inf"
        )
    blank = [""] * len(rows[0].cells)
    is_typed = source.suffix in _TYPED  # in text, an empty row has separators and a blank line none
    return sorted([*rows, *(Row(n, blank) for n, cells in empty if is_typed or len(cells) > 1)])


def _numbers(
    source: TableSource,
    rows: list[Row],
    column_numbers: Sequence[int] = (),
    point_is_decimal: bool = True,
) -> np.ndarray:
    """The cells as one flat array. `column_numbers` are for messages, and default to 1, 2, ..."""
    cells = ["inf" if cell in ("", "null") else cell for row in rows for cell in row.cells]
    if point_is_decimal and (plain := plain_numbers(cells)) is not None:
        return plain
    found = {cell: readings(cell) for cell in set(cells)}
    marks = decimal_marks(found.values())
    values = []
    for row in rows:
        for column, cell in zip(column_numbers or count(1), row.cells, strict=False):
            if cell.casefold() in FORBIDDING:
                values.append(math.inf)
                continue
            try:
                if not found[cell]:
                    raise ValueError(_why_no_number(cell, row.number, column))
                values.append(number(cell, found[cell], marks, point_is_decimal))
                if values[-1] == -math.inf:
                    raise ValueError(f"{cell!r} is too far below zero")
            except ValueError as error:
                raise InputError(f"{source}, row {row.number}, column {column}: {error}") from None
    return np.array(values)


def _why_no_number(cell: str, row: int, column: int) -> str:
    if fault := cell_fault(cell, row, column):
        return fault if fault.startswith("'") else f"this {fault}"
    if has_unit(cell):
        cause = f"{cell!r} has a unit; write every cell as a bare number, all in one unit"
    else:
        cause = f"{cell!r} is not a number; {ADVICE}"
    return f"{cause}. If it is a label, pass `labels`" if 1 in (row, column) else cause
