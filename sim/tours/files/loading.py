"""Load a tour problem from a file of any kind, and give it its first and last stop."""

from dataclasses import replace

from data import (
    InputError,
    Source,
    TableSource,
    reading,
    table_source,
)
from data.errors import suggestion
from data.formats.tsplib import (
    is_tsplib,
    read_tsplib,
)
from data.matrices.outline import read_outline
from data.tables.cells import read_sheet
from data.tables.choices import ColumnChoice, SheetChoice
from data.tables.sources import TableFile
from data.tables.text import is_json
from sim.tours.files.distance_matrix import read_distance_matrix, refuse_unknown_list
from sim.tours.files.link_list import is_link_header, read_links
from sim.tours.files.stops import named_axes, read_stops
from sim.tours.problem import TourProblem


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
    """Read the stops of a tour, and the distances between them.

    Args:
        path: A TSPLIB file, a table of points or of links, or a matrix of distances. A table
            or matrix may also be a DataFrame or an array.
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
    """The problem with its first and last stop, which are named as for `load`."""
    first = _stop_named(problem, start, setting="start")
    last = _stop_named(problem, end, setting="end")
    if last is not None and first == last:  # to end at the start is to make a round trip
        if is_open and len(problem.names) > 1:
            raise InputError("with `open`, `start` and `end` must differ")
        last = None
    return replace(problem, start=first, end=last, is_open=is_open or last is not None)


def _stop_named(problem: TourProblem, name: str | int | None, setting: str) -> int | None:
    if name is None:
        return None
    name = str(name).strip()
    if name not in problem.names:
        hint = suggestion(name, problem.names)
        raise InputError(f"`{setting}`: no stop is called {name!r}; {hint}")
    return problem.names.index(name)


def read_problem(source: TableSource) -> TourProblem:
    """A table with the header of points or of links is read as such, and any other as a matrix."""
    if isinstance(source, TableFile) and is_tsplib(source.path):
        return TourProblem(*read_tsplib(source.path))
    if not _is_surely_a_matrix(source):
        rows = read_sheet(source).rows
        problem = read_stops(source, rows) or read_links(source, rows)
        if problem is not None:
            return problem
        refuse_unknown_list(source, rows)
        del rows  # to free the memory, since a large matrix is about to be read again
    return read_distance_matrix(source)


def _is_surely_a_matrix(source: TableSource) -> bool:
    """A large square of numbers shows its kind by its outline, which is much quicker to read."""
    if source.suffix == ".npy" or is_json(source):
        return True
    outline = read_outline(source)
    if not outline:
        return False
    rows, columns = outline.inner.shape
    if abs(rows - columns) > 1:
        return False
    titles = outline.top.cells
    return not named_axes(source.choices, titles) and not is_link_header(source.choices, titles)
