"""Read a table of stops with their coordinates, on a plane or on the globe."""

from collections.abc import Sequence

import numpy as np

from data import Choices, InputError, TableSource, note, read_table
from data.formats.places import AXIS_SYNONYMS, EARTH_RADIUS_KM, table_points
from data.formats.tsplib import MAX_NODES
from data.formats.tsplib_metrics import Places
from data.mentions import column_setting
from data.tables.cells import Row
from data.tables.choices import column_name
from data.tables.header import ID_WORDS, candidates
from data.tables.numerals import readings
from data.tables.reader import MAX_TITLE_ROWS
from sim.tours.problem import TourProblem

Axes = tuple[str, str]

ON_A_PLANE = ("x", "y")
ON_THE_GLOBE = ("lat", "lon")
NAME_COLUMNS = ("node", "name", "stop", "city", "id")

_SYNONYMS = AXIS_SYNONYMS | {"x_m": "x", "y_m": "y", "z_m": "z"}


def read_stops(source: TableSource, rows: list[Row]) -> TourProblem | None:
    """The problem in the file's `rows`, or None if no header names two coordinates."""
    for start, header in enumerate(rows[:MAX_TITLE_ROWS]):
        body = rows[start + 1 :]
        axes = _axes(source, header, body)
        if axes is not None:
            check_size(source, len(body))
            last = max(_columns_of(source.choices, header.cells, axis)[0] for axis in axes)
            # A row with cells only to the right of the coordinates is a note, and not a stop.
            body = [row for row in body if any(row.cells[: last + 1])]
            return _problem(source, axes, _name_title(source.choices, header.cells, body))
    return None


def numbered(count: int) -> list[str]:
    """Names for stops that have none: "1", "2" and so on."""
    return [str(node + 1) for node in range(count)]


def check_size(source: TableSource, nodes: int, limit: int = MAX_NODES) -> None:
    if nodes > limit:
        raise InputError(f"{source}: {nodes:,} nodes is over the limit of {limit:,}")


def named_axes(choices: Choices, titles: Sequence[str]) -> list[Axes]:
    """The pairs of coordinates that a header has."""
    return [
        axes
        for axes in (ON_A_PLANE, ON_THE_GLOBE)
        if all(_columns_of(choices, titles, axis) for axis in axes)
    ]


def _columns_of(choices: Choices, titles: Sequence[str], axis: str) -> list[int]:
    """The indices of the columns whose titles may mean this coordinate."""
    return candidates(choices, titles, axis, _SYNONYMS)


def _axes(source: TableSource, header: Row, body: list[Row]) -> Axes | None:
    """The pair of coordinates to read. If the header has both pairs, the user must choose one."""
    titles = header.cells
    found = named_axes(source.choices, titles)
    if not found or labels_a_matrix(titles, body):
        return None
    chosen_columns = {ours for ours, theirs in source.choices.columns if theirs}
    found = [axes for axes in found if chosen_columns & set(axes)] or found
    if len(found) > 1:
        ways_to_choose = [
            column_setting(axis, titles[_columns_of(source.choices, titles, axis)[0]])
            for axis, _ in found
        ]
        raise InputError(
            f"{source}, row {header.number}: the stops have both x, y and lat, lon; "
            f"pass {' or '.join(ways_to_choose)}"
        )
    return found[0]


def labels_a_matrix(titles: Sequence[str], body: list[Row]) -> bool:
    """Whether the titles also name the rows, as in a matrix with stops that are called x and y."""
    first_cells = {row.cells[0].casefold() for row in body}
    return len(titles) > 2 and {title.casefold() for title in titles[1:] if title} <= first_cells


def _name_title(choices: Choices, titles: Sequence[str], body: list[Row]) -> str | None:
    """The title of the column that names the stops, or None if they are to be numbered.

    The column must have a different value in every row. Those in `NAME_COLUMNS` are tried first,
    then those such as `customer_id`, and then the first column, unless it holds measurements.
    """
    if choices.leaves_out("node"):
        return None
    body = [row for row in body if row.cells != titles]
    coordinates = {
        column
        for axis in ("z", *ON_A_PLANE, *ON_THE_GLOBE)
        for column in _columns_of(choices, titles, axis)
    }
    names = [column for word in NAME_COLUMNS for column in candidates(choices, titles, word)]
    ids = [
        column
        for column, title in enumerate(titles)
        if column_name(title).split("_")[-1] in ID_WORDS
    ]
    for column in (*names, *ids, 0):
        cells = {row.cells[column] for row in body if column < len(row.cells)} - {""}
        if not titles[column] or column in coordinates or len(cells) != len(body):
            continue
        if column in names or column in ids or not any(map(_is_measurement, cells)):
            return titles[column]
    if names:
        return titles[names[0]]  # reading this column then says which name is there twice
    if not ids and _has_index(titles, body):
        return ""
    return None


def _is_measurement(cell: str) -> bool:
    """Whether a cell holds a number that is not whole, or has a sign, and so is hardly a name."""
    return bool(readings(cell)) and not cell.removesuffix(".0").isdecimal()


def _has_index(titles: Sequence[str], body: list[Row]) -> bool:
    """Whether the first column is an untitled index from pandas, other than 0, 1, 2 and so on."""
    index = [row.cells[0] for row in body]
    is_count = index == list(map(str, range(len(body))))
    all_differ = len(set(index) - {""}) == len(body)
    return not titles[0] and all(titles[1:]) and all_differ and not is_count


def _problem(source: TableSource, axes: Axes, name_title: str | None) -> TourProblem:
    optional = ["z"] if axes == ON_A_PLANE else []
    synonyms = dict(_SYNONYMS)
    if name_title is not None:
        optional.append("node")
        synonyms[column_name(name_title)] = "node"
    # A column that the user has chosen to leave out must be one that is asked for.
    optional += [ours for ours in ("node", "x", "lat") if source.choices.leaves_out(ours)]
    table = read_table(source, axes, optional, synonyms)
    if "node" in table:
        names = table.names("node")
    else:
        names = numbered(len(table))
        note(source, f"the stops are numbered from 1, unless you pass {column_setting('node')}")
    if axes == ON_A_PLANE:
        note(source, "distances are straight lines, in the coordinates' unit")
        point = np.stack([table.numbers(axis) for axis in (*axes, "z") if axis in table], axis=1)
        return on_a_plane(names, point)
    note(source, "distances are great-circle kilometres")
    lat_lon = table_points(table)
    places = Places.on_a_sphere(np.radians(lat_lon), EARTH_RADIUS_KM)
    coordinates = dict(zip(axes, lat_lon.T, strict=True))
    return TourProblem(names, places, point=lat_lon[:, ::-1], coordinates=coordinates, unit="km")


def on_a_plane(names: Sequence[str], point: np.ndarray) -> TourProblem:
    """The problem with straight lines between these points, which have x, y and perhaps z."""
    coordinates = dict(zip("xyz", point.T, strict=False))
    return TourProblem(names, Places(point), point=point[:, :2], coordinates=coordinates)
