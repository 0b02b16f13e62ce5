"""Read a square matrix of distances, and say so if a file is some kind of list instead."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from data import (
    InputError,
    TableSource,
    note,
)
from data.formats.tsplib import (
    LARGEST_NUMBER,
    MAX_MATRIX_NODES,
)
from data.matrices.labels import DASHES, is_text
from data.matrices.reader import Matrix, read_matrix
from data.mentions import columns_setting
from data.tables.cells import Row
from data.tables.numerals import has_unit, readings
from data.tables.reader import MAX_TITLE_ROWS
from matching.instances import Floats
from sim.tours.files.stops import check_size, numbered, on_a_plane
from sim.tours.problem import TourProblem

HOW_TO_GIVE_A_LIST = (
    "points need a header with x and y, or lat and lon, and links one with from, to and distance; "
    f"name other titles as in {columns_setting(['lat', 'lon'])}"
)
LABEL_COLUMNS = 5  # so many of a matrix's first columns are searched for its rows' names


def read_distance_matrix(source: TableSource) -> TourProblem:
    """Two columns of numbers with no header are no square, and are read as points."""
    matrix = read_matrix(source, between_places=True)
    distance = matrix.values
    rows, columns = distance.shape
    is_two_bare_columns = columns == 2 and rows not in (0, 2) and not matrix.column_labels
    if is_two_bare_columns and np.isfinite(distance).all():
        return _bare_points(source, matrix)
    check_size(source, rows, MAX_MATRIX_NODES)
    if rows != columns or not rows:
        raise InputError(
            f"{source}: a matrix of distances is square, not {rows} x {columns}; "
            f"{HOW_TO_GIVE_A_LIST}"
        )
    if matrix.row_labels and matrix.column_labels:
        distance = distance[:, _column_of_each_row(source, matrix.row_labels, matrix.column_labels)]
    elif rows in (2, 3) and not np.isin(distance.diagonal(), (0, np.inf)).all():
        raise InputError(
            f"{source}: these may be points or distances; {HOW_TO_GIVE_A_LIST}, "
            "and a matrix needs zeros on its diagonal"
        )
    names = matrix.row_labels or matrix.column_labels or numbered(rows)
    return TourProblem(names, _with_both_halves(source, distance))


def _bare_points(source: TableSource, matrix: Matrix) -> TourProblem:
    point = matrix.values
    check_size(source, len(point))
    if np.abs(point).max() > LARGEST_NUMBER:
        raise InputError(f"{source}: coordinates must be within ±{LARGEST_NUMBER:g}")
    note(source, "two columns with no header are taken as x and y on a plane")
    return on_a_plane(matrix.row_labels or numbered(len(point)), point)


def _column_of_each_row(
    source: TableSource, row_names: Sequence[str], column_names: Sequence[str]
) -> list[int]:
    """The columns may be in another order. Case is ignored, unless it tells two rows apart."""
    in_any_case = {name.casefold(): name for name in row_names}
    if len(in_any_case) == len(row_names):
        column_names = [in_any_case.get(name.casefold(), name) for name in column_names]
    column_of = {name: column for column, name in enumerate(column_names)}
    unmatched = set(row_names) - set(column_of)
    if unmatched:
        raise InputError(
            f"{source}: there is a row for {min(unmatched)!r} but no column; {HOW_TO_GIVE_A_LIST}"
        )
    return [column_of[name] for name in row_names]


def _with_both_halves(source: TableSource, distance: Floats) -> Floats:
    """Mirror a matrix that is filled on only one side of its diagonal, as in a road atlas.

    Read as one-way links, such a matrix would have no tour. A half of zeros is refused, since it
    could mean either empty cells or free links.
    """
    if len(distance) <= 2:
        return distance
    above = ~np.tri(len(distance), dtype=bool)
    both_ways_round = (distance, distance.T)
    for matrix in both_ways_round:
        is_empty_below = matrix.T.min(where=above, initial=np.inf) == np.inf
        if is_empty_below:
            note(source, "one half is empty, so the other serves both ways")
            return np.where(above, matrix, matrix.T)
    for matrix in both_ways_round:
        if matrix.any(where=above) and not matrix.T.any(where=above):
            raise InputError(f"{source}: one half is all zeros; fill it in, or leave it empty")
    return distance


def refuse_unknown_list(source: TableSource, rows: list[Row]) -> None:
    """Refuse a table that looks like a list of points or links under titles that we do not know.

    Reading it as a matrix would fail too, but with advice about cells that would mislead.
    """
    if any(_starts_a_matrix(rows[start:]) for start in range(min(len(rows), MAX_TITLE_ROWS))):
        return
    if _second_column_has_names(rows):
        raise InputError(f"{source}: the second column has no numbers; {HOW_TO_GIVE_A_LIST}")
    wide_rows = [row for row in rows if sum(map(bool, row.cells)) > 2]
    if len(wide_rows) < 2:
        return
    header, *body = wide_rows
    if any(readings(cell) for cell in header.cells):  # with a number in it, this is no header
        return
    titles = [title for title in header.cells if title]
    first_cells = {row.cells[0].casefold() for row in body}
    if len(body) > len(titles) and first_cells.isdisjoint(map(str.casefold, titles[1:])):
        raise InputError(
            f"{source}, row {header.number}: {', '.join(titles)[:200]!r} heads no points, links "
            f"or square matrix of distances; {HOW_TO_GIVE_A_LIST}"
        )


def _second_column_has_names(rows: list[Row]) -> bool:
    """Whether each row below the first has a name as its second filled cell, as links do."""
    cells = [cell for row in rows for cell in islice(filter(None, row.cells), 1, 2)]
    if len(cells) <= 2:
        return False
    return all(is_text(cell) and cell not in DASHES and not has_unit(cell) for cell in cells[1:])


def _starts_a_matrix(rows: list[Row]) -> bool:
    """Whether the first row has a name for each other row, and a column repeats most of them."""
    top, *others = (row.cells for row in rows)
    names = {cell.casefold() for cell in top if is_text(cell)}
    if not 1 < len(others) <= len(names):
        return False
    for column in islice(zip(*others, strict=False), LABEL_COLUMNS):
        if len(names.intersection(map(str.casefold, column))) > len(others) / 2:
            return True
    return False
