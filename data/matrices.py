"""A matrix of numbers from CSV, Excel or Parquet, from `.npy`, or from OR-Library text."""

import math
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from data.cells import MAX_CELLS, Row, Sheet, cell_fault, read_sheet
from data.errors import InputError
from data.frames import EXCEL_SUFFIXES, InMemory
from data.matrix_checks import refuse_pairs, refuse_summaries
from data.matrix_labels import DASHES, FORBIDDING, Labelled, split_index, split_labels
from data.numerals import decimal_marks, number, plain_numbers, readings
from data.outline import Outline, read_outline

ADVICE = "give a number, or inf to forbid the pair"
_TYPED = (*EXCEL_SUFFIXES, ".parquet")


@dataclass(frozen=True)
class Matrix:
    values: np.ndarray  # inf where a cell is empty
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None


def read_matrix(path: Path, between_places: bool = False) -> Matrix:
    """Between places, a dash may stand on the diagonal."""
    if path.suffix.lower() == ".npy":
        return Matrix(_npy(path))
    if (outline := read_outline(path)) and (matrix := _of_outline(path, outline, between_places)):
        return matrix
    every_row, point_is_decimal, _ = read_sheet(path, keep_empty=True, fitting=_with_numbers)
    rows = [row for row in every_row if any(row.cells)]
    if all(len(row.cells) == 1 for row in rows) and path.suffix.lower() not in _TYPED:
        rows = [Row(row.number, row.cells[0].split()) for row in rows]
        if _is_or_library(path, rows):
            return Matrix(_or_library(path, rows))
    body, row_labels, column_labels, first_column = _labelled(path, rows, between_places)
    if not row_labels and (not between_places if column_labels else body[0] == rows[0]):
        above = [row.number for row in rows if row.number < body[0].number]
        body = _with_forbidden_rows(path, body, every_row, max(above, default=0))
    for place, row in enumerate(body[: len(body[0].cells)] if between_places else ()):
        row.cells[place] = "" if row.cells[place] in DASHES else row.cells[place]
    values = _numbers(path, body, first_column, point_is_decimal).reshape(len(body), -1)
    return _checked(path, Matrix(values, row_labels, column_labels))


def _labelled(path: Path, rows: list[Row], between_places: bool) -> Labelled:
    rows, sides = split_index(path, rows) if isinstance(path, InMemory) else (rows, None)
    if not between_places:
        refuse_pairs(path, [row.cells for row in rows if any(islice(row.cells, 1, None))])
    return split_labels(path, rows, between_places, sides)


def _checked(path: Path, matrix: Matrix) -> Matrix:
    refuse_summaries(path, "row", matrix.row_labels or [], matrix.values)
    refuse_summaries(path, "column", matrix.column_labels or [], matrix.values.T)
    return matrix


def _of_outline(path: Path, outline: Outline, between_places: bool) -> Matrix | None:
    """None unless the numbers are all of the inner cells, with or without a plain edge."""
    rows, inner = outline
    body, row_labels, column_labels, _ = _labelled(path, rows, between_places)
    top, left = int(not column_labels), int(not row_labels)
    if (len(body) - top, len(body[0].cells) - left) != inner.shape:
        return None
    values = np.empty((len(body), len(body[0].cells)))
    values[top:, left:] = inner
    values[np.isnan(values)] = np.inf
    edges = (values[0], body[0].cells, top), (values[:, 0], [row.cells[0] for row in body], left)
    for line, cells, is_numbers in edges:
        if is_numbers:
            if (numbers := plain_numbers([cell or "inf" for cell in cells])) is None:
                return None
            line[:] = numbers
    return _checked(path, Matrix(values, row_labels, column_labels))


def _with_numbers(sheets: list[Sheet]) -> list[Sheet]:
    return [
        sheet for sheet in sheets if any(readings(cell) for row in sheet.rows for cell in row.cells)
    ]


def _npy(path: Path) -> np.ndarray:
    try:
        stored = (
            np.asarray(path.content)
            if isinstance(path, InMemory)
            else np.lib.format.open_memmap(path, "r")
        )
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: not a .npy file of numbers: {error}") from None
    if stored.ndim != 2 or stored.dtype.kind not in "fiub":
        raise InputError(f"{path}: {stored.dtype} of shape {stored.shape} is no matrix of numbers")
    if max(stored.size, *stored.shape) > MAX_CELLS:
        raise InputError(f"{path}: shape {stored.shape} is over the limit of {MAX_CELLS:,} cells")
    values = np.array(stored, np.float64, order="C")
    if (unusable := ~(values > -np.inf)).any():
        row, column = np.unravel_index(unusable.argmax(), values.shape)
        cause = f"{values[row, column]} is not a cost; {ADVICE}"
        raise InputError(f"{path}, row {row}, column {column} (from 0): {cause}")
    return values


def _is_or_library(path: Path, rows: list[Row]) -> bool:
    """The size n stands alone in the first line, and n x n costs follow, broken anywhere."""
    size, *others = rows[0].cells
    if others or not size.isdecimal():
        return False
    if any(len(row.cells) > 1 for row in rows):
        return True
    return path.suffix.lower() == ".txt" and len(rows) - 1 == float(size) ** 2


def _or_library(path: Path, rows: list[Row]) -> np.ndarray:
    size, values = rows[0].cells[0], _numbers(path, rows[1:], 1, point_is_decimal=True)
    if len(values) != float(size) * float(size):
        raise InputError(
            f"{path}, row {rows[0].number}: the size {size} announces {size} x {size} costs, "
            f"but {len(values):,} follow"
        )
    return values.reshape(int(size), int(size))


def _with_forbidden_rows(
    path: Path, rows: list[Row], every_row: list[Row], header: int
) -> list[Row]:
    """Put back the empty rows under row `header`, since leaving one out would shift those below."""
    end = math.inf if path.suffix.lower() == ".parquet" else rows[-1].number
    empty = [row for row in every_row if not any(row.cells) and header < row.number < end]
    if empty and not header and path.suffix.lower() in EXCEL_SUFFIXES:
        raise InputError(
            f"{path}, row {empty[0].number}: the row is empty; delete it, or fill it with inf"
        )
    blank, is_typed = [""] * len(rows[0].cells), path.suffix.lower() in _TYPED
    return sorted([*rows, *(Row(n, blank) for n, cells in empty if is_typed or len(cells) > 1)])


def _numbers(path: Path, rows: list[Row], first_column: int, point_is_decimal: bool) -> np.ndarray:
    cells = ["inf" if cell in ("", "null") else cell for row in rows for cell in row.cells]
    if point_is_decimal and (plain := plain_numbers(cells)) is not None:
        return plain
    found = {cell: readings(cell) for cell in set(cells)}
    marks, values = decimal_marks(found.values()), []
    for row in rows:
        for column, cell in enumerate(row.cells, first_column):
            try:
                forbidden = cell.casefold() in FORBIDDING
                value = (
                    math.inf if forbidden else number(cell, found[cell], marks, point_is_decimal)
                )
                if value == -math.inf:
                    raise ValueError(f"{cell!r} is too far below zero")
            except ValueError as error:
                cause = str(error) if found[cell] else f"{error}; {ADVICE}"
                if fault := cell_fault(cell, row.number, column):
                    cause = fault if fault[0] == "'" else f"this {fault}"
                elif not found[cell] and 1 in (row.number, column):
                    cause += ". If it is a label, pass --labels"
                raise InputError(f"{path}, row {row.number}, column {column}: {cause}") from None
            values.append(value)
    return np.array(values)
