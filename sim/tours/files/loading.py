"""Tour problems and tours in users' files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from data import (
    Choices,
    InputError,
    Source,
    TableSource,
    note,
    read_table,
    reading,
    table_source,
    write_table,
)
from data.errors import suggestion
from data.formats.tsplib import (
    LARGEST_NUMBER,
    MAX_MATRIX_NODES,
    is_tsplib,
    read_tour,
    read_tsplib,
    write_tour,
)
from data.matrices.labels import DASHES, is_text
from data.matrices.outline import read_outline
from data.matrices.reader import Matrix, read_matrix
from data.mentions import columns_setting
from data.tables.cells import Row, read_sheet
from data.tables.choices import ColumnChoice, SheetChoice
from data.tables.numerals import has_unit, readings
from data.tables.reader import MAX_TITLE_ROWS
from data.tables.sources import TableFile
from data.tables.text import is_json
from sim.tours.checker import Tour, check
from sim.tours.files.link_list import heads_links, read_links
from sim.tours.files.stops import check_size, named_axes, numbered, on_a_plane, read_stops
from sim.tours.problem import TourProblem

HOW_TO_GIVE_A_LIST = (
    "points need a header with x and y, or lat and lon, and links one with from, to and distance; "
    f"name other titles as in {columns_setting(['lat', 'lon'])}"
)


def load(
    path: Source,
    *,
    start: str | int | None = None,
    end: str | int | None = None,
    open: bool = False,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
    labels: str | None = None,
) -> TourProblem:
    """The stops of a tour.

    Args:
        path: A TSPLIB file, a table of points or of links, or a matrix of distances.
        start: The name of the first stop.
        end: The name of the last stop, from which the tour does not return.
        open: Do not return. An end that is not named is chosen freely.
        columns: Your titles for our columns, as {ours: theirs}.
        sheet: The sheet to read, of each workbook that has several.
        labels: Which sides of a matrix are labelled: none, rows, columns or both.
    """
    with reading(columns, sheet, labels) as choices:
        problem = read_problem(table_source(path, "stops", choices))
    return with_ends(problem, start, end, open)


def with_ends(
    problem: TourProblem, start: str | int | None, end: str | int | None, is_open: bool
) -> TourProblem:
    """The problem with its first and last stop, as `load` takes them."""
    first, last = _stop(problem, "`start`", start), _stop(problem, "`end`", end)
    if last is not None and first == last:
        if is_open and len(problem.names) > 1:
            raise InputError("with `open`, `start` and `end` must differ")
        last = None
    return replace(problem, start=first, end=last, is_open=is_open or last is not None)


def load_tour(path: Path | str, problem: TourProblem, choices: Choices | None = None) -> Tour:
    path = Path(path)
    if is_tsplib(path):
        name_of = dict(zip(_tsplib_numbers(problem), problem.names, strict=True))
        names = [name_of.get(number, f"number {number}") for number in read_tour(path)]
    else:
        table = read_table(table_source(path, choices=choices), ["node"], ["order"])
        names = table.text("node")
        if "order" in table:  # a spreadsheet may have sorted the rows by name
            table.names("order")
            names = [names[row] for row in table.numbers("order").argsort()]
    try:
        return check(problem, names)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def save_tour(path: Path | str, tour: Tour) -> None:
    """Write a .csv, .xlsx or .parquet table, or a TSPLIB .tour file."""
    path = Path(path)
    if path.suffix.lower() == ".tour":
        numbers = _tsplib_numbers(tour.problem)
        write_tour(path, [numbers[node] for node in tour.nodes])
    else:
        write_table(path, tour.table())


def read_problem(source: TableSource) -> TourProblem:
    if isinstance(source, TableFile) and is_tsplib(source.path):
        return TourProblem(*read_tsplib(source.path))
    if not _is_surely_a_matrix(source):
        rows = read_sheet(source).rows
        if problem := read_stops(source, rows) or read_links(source, rows):
            return problem
        _refuse_list(source, rows)
        del rows  # a large matrix is about to be read again
    return _from_matrix(source, read_matrix(source, between_places=True))


def _is_surely_a_matrix(source: TableSource) -> bool:
    """A large square of numbers shows its kind in outline, which is much quicker to read."""
    if source.suffix == ".npy" or is_json(source):
        return True
    outline = read_outline(source)
    if not outline or np.ptp(outline.inner.shape) > 1:
        return False
    return not (
        named_axes(source.choices, outline.top.cells)
        or heads_links(source.choices, outline.top.cells)
    )


def _stop(problem: TourProblem, option: str, name: str | int | None) -> int | None:
    if name is None:
        return None
    if (name := str(name).strip()) not in problem.names:
        raise InputError(f"{option}: no stop is called {name!r}; {suggestion(name, problem.names)}")
    return problem.names.index(name)


def _tsplib_numbers(problem: TourProblem) -> Sequence[str]:
    """The nodes' names if they are plain numbers, and else their places from 1."""
    plain = all(re.fullmatch(r"0|[1-9][0-9]{0,13}", name) for name in problem.names)
    return problem.names if plain else numbered(len(problem.names))


def _refuse_list(source: TableSource, rows: list[Row]) -> None:
    """A list is no matrix, and the advice for a matrix's cells would mislead."""
    if any(_heads_a_matrix(rows[start:]) for start in range(min(len(rows), MAX_TITLE_ROWS))):
        return
    seconds = [cell for row in rows for cell in islice(filter(None, row.cells), 1, 2)]
    is_name = (is_text(cell) and cell not in DASHES and not has_unit(cell) for cell in seconds[1:])
    if len(seconds) > 2 and all(is_name):
        raise InputError(f"{source}: the second column has no numbers; {HOW_TO_GIVE_A_LIST}")
    rows = [row for row in rows if sum(map(bool, row.cells)) > 2]
    if len(rows) < 2 or any(map(readings, rows[0].cells)):
        return
    titles = [title for title in rows[0].cells if title]
    down = {row.cells[0].casefold() for row in rows[1:]}
    if len(rows) - 1 > len(titles) and down.isdisjoint(map(str.casefold, titles[1:])):
        raise InputError(
            f"{source}, row {rows[0].number}: {', '.join(titles)[:200]!r} heads no points, links "
            f"or square matrix of distances; {HOW_TO_GIVE_A_LIST}"
        )


def _heads_a_matrix(rows: list[Row]) -> bool:
    """Whether one of the first columns has most of the first row's names, and no more rows."""
    top, *others = (row.cells for row in rows)
    names = {cell.casefold() for cell in top if is_text(cell)}
    if not 1 < len(others) <= len(names):
        return False
    first_columns = islice(zip(*others, strict=False), 5)
    shared = (names.intersection(map(str.casefold, cells)) for cells in first_columns)
    return any(len(found) > len(others) / 2 for found in shared)


def _from_matrix(source: TableSource, matrix: Matrix) -> TourProblem:
    values, down, across = matrix.values, matrix.row_labels, matrix.column_labels
    rows, columns = values.shape
    if columns == 2 and rows != 2 and rows and not across and np.isfinite(values).all():
        check_size(source, rows)
        if np.abs(values).max() > LARGEST_NUMBER:
            raise InputError(f"{source}: coordinates must be within ±{LARGEST_NUMBER:g}")
        note(source, "two columns with no header are taken as x and y on a plane")
        return on_a_plane(down or numbered(rows), values)
    check_size(source, rows, MAX_MATRIX_NODES)
    if rows != columns or not rows:
        raise InputError(
            f"{source}: a matrix of distances is square, not {rows} x {columns}; "
            f"{HOW_TO_GIVE_A_LIST}"
        )
    if down and across:
        if len(any_case := {name.casefold(): name for name in down}) == rows:
            across = [any_case.get(name.casefold(), name) for name in across]
        if stray := sorted(set(down) - set(across)):
            raise InputError(
                f"{source}: there is a row for {stray[0]!r} but no column; {HOW_TO_GIVE_A_LIST}"
            )
        column_of = {name: column for column, name in enumerate(across)}
        values = values[:, [column_of[name] for name in down]]
    elif rows in (2, 3) and not np.isin(values.diagonal(), (0, np.inf)).all():
        raise InputError(
            f"{source}: these may be points or distances; {HOW_TO_GIVE_A_LIST}, "
            "and a matrix needs zeros on its diagonal"
        )
    return TourProblem(down or across or numbered(rows), _both_halves(source, values))


def _both_halves(source: TableSource, distance: np.ndarray) -> np.ndarray:
    """A road atlas fills one half of its table. Read as one-way links, that has no tour."""
    above = ~np.tri(len(distance), dtype=bool)
    for given in (distance, distance.T) if len(distance) > 2 else ():
        if given.T.min(where=above, initial=np.inf) == np.inf:
            note(source, "one half is empty, so the other serves both ways")
            return np.where(above, given, given.T)
    for given in (distance, distance.T) if len(distance) > 2 else ():
        if given.any(where=above) and not given.T.any(where=above):
            raise InputError(f"{source}: one half is all zeros; fill it in, or leave it empty")
    return distance
