"""A user's table of stops, on a plane or on the globe."""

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

ON_A_PLANE, ON_THE_GLOBE = ("x", "y"), ("lat", "lon")
NAME_COLUMNS = ("node", "name", "stop", "city", "id")

_SYNONYMS = AXIS_SYNONYMS | {"x_m": "x", "y_m": "y", "z_m": "z"}


def read_stops(source: TableSource, rows: list[Row]) -> TourProblem | None:
    """The problem in the file's `rows`, or None if no header names two coordinates."""
    for start, header in enumerate(rows[:MAX_TITLE_ROWS]):
        body = rows[start + 1 :]
        if (axes := _axes(source, header, body)) is not None:
            check_size(source, len(body))
            places = [candidates(source.choices, header.cells, axis, _SYNONYMS)[0] for axis in axes]
            body = [row for row in body if any(row.cells[: max(places) + 1])]  # no side notes
            return _problem(source, axes, _name_title(source.choices, header.cells, body))
    return None


def numbered(count: int) -> list[str]:
    return [str(node + 1) for node in range(count)]


def check_size(source: TableSource, nodes: int, limit: int = MAX_NODES) -> None:
    if nodes > limit:
        raise InputError(f"{source}: {nodes:,} nodes is over the limit of {limit:,}")


def named_axes(choices: Choices, titles: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of coordinates that a header has."""
    return [
        axes
        for axes in (ON_A_PLANE, ON_THE_GLOBE)
        if all(candidates(choices, titles, axis, _SYNONYMS) for axis in axes)
    ]


def _axes(source: TableSource, header: Row, body: list[Row]) -> tuple[str, str] | None:
    titles, chosen = header.cells, {ours for ours, theirs in source.choices.columns if theirs}
    found = named_axes(source.choices, titles)
    if not found or labels_a_matrix(titles, body):
        return None
    if len(found := [axes for axes in found if chosen & set(axes)] or found) > 1:
        settled = (
            column_setting(a, titles[candidates(source.choices, titles, a, _SYNONYMS)[0]])
            for a, _ in found
        )
        raise InputError(
            f"{source}, row {header.number}: the stops have both x, y and lat, lon; "
            f"pass {' or '.join(settled)}"
        )
    return found[0]


def labels_a_matrix(titles: Sequence[str], body: list[Row]) -> bool:
    """Whether the nodes of a matrix happen to be called x and y."""
    down = {row.cells[0].casefold() for row in body}
    return len(titles) > 2 and {title.casefold() for title in titles[1:] if title} <= down


def _name_title(choices: Choices, titles: Sequence[str], body: list[Row]) -> str | None:
    """The title of the column that names the stops. Any may, if it is the first and fits."""
    if choices.leaves_out("node"):
        return None
    body = [row for row in body if row.cells != titles]
    taken = {
        p
        for axis in ("z", *ON_A_PLANE, *ON_THE_GLOBE)
        for p in candidates(choices, titles, axis, _SYNONYMS)
    }
    known = [place for word in NAME_COLUMNS for place in candidates(choices, titles, word)]
    ids = [p for p, title in enumerate(titles) if column_name(title).split("_")[-1] in ID_WORDS]
    for place in (*known, *ids, 0):
        cells = {row.cells[place] for row in body if place < len(row.cells)} - {""}
        is_measure = place not in (*known, *ids) and any(
            readings(cell) and not cell.removesuffix(".0").isdecimal() for cell in cells
        )
        if titles[place] and place not in taken and len(cells) == len(body) and not is_measure:
            return titles[place]
    if known:
        return titles[known[0]]  # reading it names the stop that is there twice
    return "" if not ids and _has_index(titles, body) else None


def _has_index(titles: Sequence[str], body: list[Row]) -> bool:
    """Whether the first column is pandas' untitled index, and more than its count of the rows."""
    index = [row.cells[0] for row in body]
    is_count = index == list(map(str, range(len(body))))
    all_differ = len(set(index) - {""}) == len(body)
    return not titles[0] and all(titles[1:]) and all_differ and not is_count


def _problem(source: TableSource, axes: tuple[str, str], name_title: str | None) -> TourProblem:
    optional = ["z"] if axes == ON_A_PLANE else []
    optional += ["node"] if name_title is not None else []
    optional += [ours for ours in ("node", "x", "lat") if source.choices.leaves_out(ours)]
    named = {column_name(name_title): "node"} if name_title is not None else {}
    table = read_table(source, axes, optional, _SYNONYMS | named)
    if "node" not in table:
        note(source, f"the stops are numbered from 1, unless you pass {column_setting('node')}")
    names = table.names("node") if "node" in table else numbered(len(table))
    if axes == ON_A_PLANE:
        note(source, "distances are straight lines, in the coordinates' unit")
        point = np.stack([table.numbers(axis) for axis in (*axes, "z") if axis in table], axis=1)
        return on_a_plane(names, point)
    note(source, "distances are great-circle kilometres")
    place = table_points(table)
    places = Places.on_a_sphere(np.radians(place), EARTH_RADIUS_KM)
    return TourProblem(names, places, place[:, ::-1], dict(zip(axes, place.T, strict=True)), "km")


def on_a_plane(names: Sequence[str], point: np.ndarray) -> TourProblem:
    return TourProblem(names, Places(point), point[:, :2], dict(zip("xyz", point.T, strict=False)))
