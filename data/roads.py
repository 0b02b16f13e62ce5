"""A directed road network: a folder with `points.csv` and `edges.csv`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data.cells import read_sheet
from data.choices import note_columns
from data.errors import InputError
from data.header import candidates, match_columns
from data.numerals import readings
from data.places import AXIS_SYNONYMS, table_points
from data.reader import MAX_TITLE_ROWS
from data.table import Table

# Routing keeps the distance between every two junctions: 800 MB at this size.
MAX_JUNCTIONS = 10_000
ROAD_FILES = POINTS_FILE, EDGES_FILE = "points.csv", "edges.csv"

_SYNONYMS = AXIS_SYNONYMS | {
    "y": "lat",
    "x": "lon",
    "from": "source",
    "to": "sink",
    "target": "sink",
}


@dataclass(frozen=True, eq=False)
class Roads:
    """Distinct junctions, each of which can be reached from every other."""

    junction_point: np.ndarray  # (junction, latitude or longitude)
    streets: np.ndarray  # (street, from or to); a two-way street is there twice


def read_roads(folder: Path) -> Roads:
    if not folder.is_dir():
        raise InputError(f"{folder}: a road network is a folder with points.csv and edges.csv")
    points = _read_by_position(folder / POINTS_FILE, ("point", "lat", "lon"))
    if len(points) > MAX_JUNCTIONS:
        raise InputError(f"{points.path}: {len(points):,} points; the limit is {MAX_JUNCTIONS:,}")
    edges = _read_by_position(folder / EDGES_FILE, ("edge", "source", "sink"))
    edges.names("edge")
    # Points at one place are one junction, so that "the nearest junction" has one answer.
    places, junction = np.unique(table_points(points), axis=0, return_inverse=True)
    known = dict(zip(points.names("point"), junction.tolist(), strict=True))
    streets = np.stack([edges.look_up("source", known), edges.look_up("sink", known)], axis=1)
    roads = _largest_connected_part(places, np.unique(streets, axis=0))
    if 2 * len(roads.junction_point) <= len(places):
        raise InputError(
            f"{edges.path}: at most {len(roads.junction_point):,} of {len(places):,} points can "
            "reach each other; a two-way street needs an edge in each direction"
        )
    return roads


def _read_by_position(path: Path, columns: tuple[str, ...]) -> Table:
    """The published files have no header. In a user's, titles come before order."""
    sheet = read_sheet(path)
    worded = [
        index
        for index, row in enumerate(sheet.rows[:MAX_TITLE_ROWS])
        if not any(map(readings, row.cells))
    ]
    rows = sheet.rows[max(worded, default=-1) + 1 :]
    if not rows:
        raise InputError(f"{path}: there are no rows of numbers")
    for row in rows:
        if len(row.cells) < len(columns) or any(row.cells[len(columns) :]):
            raise InputError(f"{path}, row {row.number}: a row must be {', '.join(columns)}")
    titles = sheet.rows[max(worded)].cells[: len(columns)] if worded else []
    named = [name for name in columns if candidates(titles, name, _SYNONYMS)]
    places = match_columns(str(path), titles, named, _SYNONYMS)
    free = (place for place in range(len(columns)) if place not in places.values())
    places = {name: places[name] if name in places else next(free) for name in columns}
    note_columns(path, {name: f"column {place + 1}" for name, place in places.items()}, [])
    cells = {name: [row.cells[place] for row in rows] for name, place in places.items()}
    return Table(path, [row.number for row in rows], cells, sheet.point_is_decimal)


def _largest_connected_part(points: np.ndarray, streets: np.ndarray) -> Roads:
    """A map cut from a larger one has one-way stubs at its rim, which would trap a vehicle."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    links = csr_array((np.ones(len(streets)), tuple(streets.T)), shape=(len(points),) * 2)
    _, part = connected_components(links, connection="strong")
    kept = part == np.bincount(part).argmax()
    renumbered = kept.cumsum() - 1
    return Roads(points[kept], renumbered[streets[kept[streets].all(axis=1)]])
