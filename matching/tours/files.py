"""Tour problems and tours in users' files."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from data import InputError, Table, read_table, write_table
from data.matrices import Matrix, read_matrix
from data.numerals import readings
from data.places import table_points
from data.reader import header_names
from data.tsplib import MAX_NODES, is_tsplib, read_tour, read_tsplib, write_tour
from data.tsplib_metrics import all_distances
from matching.distances import great_circle_km
from matching.swapped import swapped_outliers
from matching.tours.problem import Tour, TourProblem

ON_A_PLANE = (("x", "y"), ("x_m", "y_m"))
ON_THE_GLOBE = (("lat", "lon"), ("lat", "lng"), ("lat", "long"), ("latitude", "longitude"))
NAME_COLUMNS = ("node", "name", "stop", "city", "id")
HOW_TO_GIVE_POINTS = "points need a header with x and y, or lat and lon"


def load(path: Path | str) -> TourProblem:
    """From TSPLIB, a table of points, or a matrix of distances."""
    path = Path(path)
    if is_tsplib(path):
        return TourProblem(*read_tsplib(path))
    top = [] if path.suffix.lower() == ".npy" else header_names(path)
    for header in top:
        for axes in (*ON_A_PLANE, *ON_THE_GLOBE):
            if set(axes) <= set(header) and not _labels_a_matrix(header, top):
                return _from_points(path, axes, header)
    return _from_matrix(path, read_matrix(path, between_places=True))


def load_tour(path: Path | str, problem: TourProblem) -> Tour:
    path = Path(path)
    if is_tsplib(path):
        name_of = dict(zip(_tsplib_numbers(problem), problem.names, strict=True))
        names = [name_of.get(number, f"number {number}") for number in read_tour(path)]
    else:
        names = read_table(path, ["node"]).text("node")
    try:
        return problem.tour(names)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def save_tour(path: Path | str, tour: Tour) -> None:
    path = Path(path)
    if path.suffix.lower() == ".tour":
        numbers = _tsplib_numbers(tour.problem)
        write_tour(path, [numbers[node] for node in tour.nodes])
    else:
        write_table(
            path, {"order": range(len(tour.nodes)), "node": tour.names, "to_next": tour.legs}
        )


def _tsplib_numbers(problem: TourProblem) -> Sequence[str]:
    """The nodes' names if they are plain numbers, and else their places from 1."""
    plain = all(re.fullmatch(r"0|[1-9][0-9]{0,13}", name) for name in problem.names)
    return problem.names if plain else _numbered(len(problem.names))


def _labels_a_matrix(header: list[str], top: list[list[str]]) -> bool:
    """Whether the nodes of a matrix happen to be called x and y."""
    return set(filter(None, header[1:])) <= {row[0] for row in top if row is not header}


def _from_points(path: Path, axes: tuple[str, str], header: list[str]) -> TourProblem:
    height = ("z" if axes[0] == "x" else "z_m",) if axes in ON_A_PLANE else ()
    name_columns = [name for name in NAME_COLUMNS if name in header]
    first_column = [name for name in header[:1] if name and name not in (*axes, *height)]
    table = read_table(path, [*axes, *(name_columns or first_column)], height)
    _check_size(path, len(table))
    names = _names(table, name_columns, first_column)
    if axes in ON_A_PLANE:
        point = np.stack([table.numbers(axis) for axis in (*axes, *height) if axis in table], 1)
        return TourProblem(names, all_distances(point, cdist), point[:, :2])
    place = table_points(table, *axes)
    if (swapped := swapped_outliers(place)).any():
        cause = f"this point is near the others only if {' and '.join(axes)} are swapped"
        raise table.error(swapped.argmax(), cause)
    distance_km = all_distances(place, lambda some, every: great_circle_km(some[:, None], every))
    # Rounding makes the two directions differ in the last digit, and symmetric search is faster.
    np.minimum(distance_km, distance_km.T, out=distance_km)
    shrink = np.cos(np.radians(place[:, 0].mean()))
    return TourProblem(names, distance_km, place[:, ::-1] * (shrink, 1))


def _names(table: Table, name_columns: list[str], first_column: list[str]) -> list[str]:
    """From the first column that tells the points apart. One of unknown title must hold words."""
    for column in name_columns or first_column:
        cells = table.columns[column]
        if len(set(cells) - {""}) == len(table) and (name_columns or not any(map(readings, cells))):
            return table.names(column)
    return table.names(name_columns[0]) if name_columns else _numbered(len(table))


def _from_matrix(path: Path, matrix: Matrix) -> TourProblem:
    values, down, across = matrix.values, matrix.row_labels, matrix.column_labels
    rows, columns = values.shape
    _check_size(path, rows)
    if columns == 2 and rows != 2 and rows and not across and np.isfinite(values).all():
        return TourProblem(down or _numbered(rows), all_distances(values, cdist), values)
    if rows != columns or not rows:
        raise InputError(
            f"{path}: a matrix of distances is square, not {rows} x {columns}; {HOW_TO_GIVE_POINTS}"
        )
    if down and across:
        if len(any_case := {name.casefold(): name for name in down}) == rows:
            across = [any_case.get(name.casefold(), name) for name in across]
        if stray := sorted(set(down) - set(across)):
            raise InputError(
                f"{path}: there is a row for {stray[0]!r} but no column; {HOW_TO_GIVE_POINTS}"
            )
        column_of = {name: column for column, name in enumerate(across)}
        values = values[:, [column_of[name] for name in down]]
    elif rows in (2, 3) and not np.isin(values.diagonal(), (0, np.inf)).all():
        raise InputError(
            f"{path}: these may be points or distances; {HOW_TO_GIVE_POINTS}, "
            "and a matrix needs zeros on its diagonal"
        )
    return TourProblem(down or across or _numbered(rows), _both_halves(path, values))


def _both_halves(path: Path, distance: np.ndarray) -> np.ndarray:
    """A road atlas fills one half of its table. Read as one-way links, that has no tour."""
    above = ~np.tri(len(distance), dtype=bool)
    for given in (distance, distance.T) if len(distance) > 2 else ():
        if given.min(where=above, initial=1) > 0 and given.max(where=above, initial=0) < np.inf:
            if given.T.min(where=above, initial=np.inf) == np.inf:
                return np.where(above, given, given.T)
            if not given.T.any(where=above):
                raise InputError(f"{path}: one half is all zeros; fill it in, or leave it empty")
    return distance


def _numbered(count: int) -> list[str]:
    return [str(node + 1) for node in range(count)]


def _check_size(path: Path, nodes: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"{path}: {nodes:,} nodes is over the limit of {MAX_NODES:,}")
