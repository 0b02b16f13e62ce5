"""A directed road network: a folder with `points.csv`, `edges.csv` and maybe `edge_times.csv`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from data.errors import InputError
from data.formats.places import AXIS_SYNONYMS, table_points
from data.mentions import columns_setting
from data.tables.cells import read_sheet
from data.tables.choices import Choices
from data.tables.header import candidates, match_columns
from data.tables.notes import note_columns
from data.tables.numerals import readings
from data.tables.reader import MAX_TITLE_ROWS, has_columns, read_table
from data.tables.sources import TableFile, TableSource
from data.tables.table import Table

# Routing keeps the distance between every two junctions: 800 MB at this size.
MAX_JUNCTIONS = 10_000
ROAD_FILES = POINTS_FILE, EDGES_FILE = "points.csv", "edges.csv"
TIMES_FILE = "edge_times.csv"
_HOURS = tuple(map(str, range(24)))

_POINT_SYNONYMS = AXIS_SYNONYMS | {"y": "lat", "x": "lon"}
_POINT_SYNONYMS |= dict.fromkeys(("id", "osmid", "node", "junction"), "point")
_SOURCE_WORDS, _SINK_WORDS = ("from", "source", "start", "origin"), ("to", "target", "end", "dest")
_EDGE_SYNONYMS = {"id": "edge", "link": "edge", "u": "source", "v": "sink", "destination": "sink"}
_EDGE_SYNONYMS |= {
    word + ending: ours
    for ours, words in (("source", _SOURCE_WORDS), ("sink", _SINK_WORDS))
    for word in words
    for ending in ("", "_node")
}


@dataclass(frozen=True, eq=False)
class Roads:
    """Distinct junctions, each of which can be reached from every other."""

    junction_point: np.ndarray  # (junction, latitude or longitude)
    streets: np.ndarray  # (street, from or to); a two-way street is there twice
    street_s: np.ndarray | None = None  # (street, local hour): the seconds to drive it


def read_roads(folder: Path, with_times: bool = False, choices: Choices | None = None) -> Roads:
    """Read a road network, with its streets' times if they are asked for and it has them."""
    if not folder.is_dir():
        raise InputError(f"{folder}: a road network is a folder with points.csv and edges.csv")
    points_file, edges_file, times_file = (
        TableFile(folder / name, choices=choices) for name in (POINTS_FILE, EDGES_FILE, TIMES_FILE)
    )
    points = _with_ids(_read(points_file, ("point", "lat", "lon"), _POINT_SYNONYMS), "point")
    if len(points) > MAX_JUNCTIONS:
        raise InputError(f"{points.source}: {len(points):,} points; the limit is {MAX_JUNCTIONS:,}")
    edges = _read(edges_file, ("edge", "source", "sink"), _EDGE_SYNONYMS)
    # Points at one place are one junction, so that "the nearest junction" has one answer.
    places, junction = np.unique(table_points(points), axis=0, return_inverse=True)
    known = dict(zip(points.names("point"), junction.tolist(), strict=True))
    streets = np.stack([edges.look_up("source", known), edges.look_up("sink", known)], axis=1)
    streets, street_of_edge = np.unique(streets, axis=0, return_inverse=True)
    street_s = None
    if with_times and times_file.path.exists():
        street_s = np.full((len(streets), len(_HOURS)), np.inf)
        edge_s = _read_times(times_file, _with_ids(edges, "edge"))
        np.minimum.at(street_s, street_of_edge, edge_s)
    roads = _largest_connected_part(Roads(places, streets, street_s))
    if 2 * len(roads.junction_point) <= len(places):
        raise InputError(
            f"{edges.source}: at most {len(roads.junction_point):,} of {len(places):,} points can "
            "reach each other; a two-way street needs an edge in each direction"
        )
    return roads


def _read(source: TableSource, columns: tuple[str, ...], synonyms: Mapping[str, str]) -> Table:
    """Read by title if a header names all columns but the first, an id. Otherwise read by order."""
    if has_columns(source, columns[1:], synonyms):
        return read_table(source, columns[1:], columns[:1], synonyms)
    return _read_by_position(source, columns, synonyms)


def _with_ids(table: Table, column: str) -> Table:
    """If no title names the ids, they are in the first column that is not read otherwise."""
    if column in table:
        return table
    if not (unread := table.unread()):
        raise InputError(f"{table.source}: there is no column of ids; add one named {column}")
    title, ids = unread[0]
    note_columns(table.source, {column: title}, [])
    return replace(table, columns=table.columns | {column: ids})


def _read_by_position(
    source: TableSource, columns: tuple[str, ...], synonyms: Mapping[str, str]
) -> Table:
    """Read a file like the published ones, which have no header.

    If it has a header with some known titles, those are followed, and the other columns go by
    order.
    """
    sheet = read_sheet(source)
    worded = [
        index
        for index, row in enumerate(sheet.rows[:MAX_TITLE_ROWS])
        if not any(map(readings, row.cells))
    ]
    rows = sheet.rows[max(worded, default=-1) + 1 :]
    if not rows:
        raise InputError(f"{source}: there are no rows of numbers")
    for row in rows:
        if len(row.cells) < len(columns) or any(row.cells[len(columns) :]):
            options = columns_setting(columns[1:])
            raise InputError(
                f"{source}, row {row.number}: a row must be {', '.join(columns)}, unless a header "
                f"names these columns. To name your own titles, pass {options}"
            )
    titles = sheet.rows[max(worded)].cells[: len(columns)] if worded else []
    named = [name for name in columns if candidates(source.choices, titles, name, synonyms)]
    places = match_columns(source.choices, str(source), titles, named, synonyms)
    free = (place for place in range(len(columns)) if place not in places.values())
    places = {name: places[name] if name in places else next(free) for name in columns}
    note_columns(source, {name: f"column {place + 1}" for name, place in places.items()}, [])
    cells = {name: [row.cells[place] for row in rows] for name, place in places.items()}
    return Table(source, [row.number for row in rows], cells, sheet.point_is_decimal)


def _read_times(source: TableSource, edges: Table) -> np.ndarray:
    """The seconds to drive each of `edges` in each hour, as an array (edge, hour)."""
    table = read_table(source, ["edge", *_HOURS])
    row_of = {name: row for row, name in enumerate(table.names("edge"))}
    if missing := [name for name in edges.names("edge") if name not in row_of]:
        raise InputError(f"{source}: there is no row for edge {missing[0]}")
    seconds = np.stack([table.numbers(hour, 0, 36_000) for hour in _HOURS], axis=1)
    return seconds[edges.look_up("edge", row_of)]


def _largest_connected_part(roads: Roads) -> Roads:
    """Keep the largest strongly connected component.

    A map cut from a larger one has one-way stubs at its rim, which would trap a vehicle.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    points, streets = roads.junction_point, roads.streets
    links = csr_array((np.ones(len(streets)), tuple(streets.T)), shape=(len(points),) * 2)
    _, part = connected_components(links, connection="strong")
    kept = part == np.bincount(part).argmax()
    renumbered = kept.cumsum() - 1
    inside = kept[streets].all(axis=1)
    street_s = None if roads.street_s is None else roads.street_s[inside]
    return Roads(points[kept], renumbered[streets[inside]], street_s)
