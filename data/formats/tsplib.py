"""TSPLIB's problem and tour files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data.errors import InputError, suggestion
from data.formats.tsplib_metrics import EXACT, METRICS, Places
from data.storage.drafts import atomic_write
from data.tables.notes import note
from data.tables.text import read_text
from data.words import counted

MAX_NODES = 200_000
MAX_MATRIX_NODES = 10_000  # the distances then take 800 MB
LARGEST_NUMBER = 1e15

_KEYWORD_LINE = re.compile(r"^[ \t]*([A-Za-z]\w*)[ \t]*(:?)(.*)$", re.MULTILINE)
_SECTIONS = (
    "NODE_COORD_SECTION",
    "EDGE_WEIGHT_SECTION",
    "DISPLAY_DATA_SECTION",
    "FIXED_EDGES_SECTION",
    "TOUR_SECTION",
)
_CONSTRAINTS = ("EDGE_DATA_SECTION", "DEPOT_SECTION", "DEMAND_SECTION")
# A triangle by columns is the other triangle by rows. The number is the diagonal that it starts on.
_TRIANGLES = {
    "UPPER_ROW": (np.triu_indices, 1),
    "LOWER_COL": (np.triu_indices, 1),
    "UPPER_DIAG_ROW": (np.triu_indices, 0),
    "LOWER_DIAG_COL": (np.triu_indices, 0),
    "LOWER_ROW": (np.tril_indices, -1),
    "UPPER_COL": (np.tril_indices, -1),
    "LOWER_DIAG_ROW": (np.tril_indices, 0),
    "UPPER_DIAG_COL": (np.tril_indices, 0),
}


class Tsplib(NamedTuple):
    names: list[str]  # the nodes' numbers in the file, in rising order
    distance: np.ndarray | Places
    point: np.ndarray | None  # (node, x or y), for a picture
    coordinates: dict[str, np.ndarray]
    unit: str
    fixed: list[tuple[int, int]]  # the edges that every tour must use


def is_tsplib(path: Path) -> bool:
    """Judged by the suffix, or by the text where the suffix says nothing."""
    suffix = (Path(path.stem) if path.suffix.lower() == ".gz" else path).suffix.lower()
    if suffix in (".txt", ".dat", ""):
        return bool(re.search(r"^\s*(\w+_SECTION|EOF)\b", read_text(path), re.MULTILINE))
    return suffix in (".tsp", ".atsp", ".tour", ".hcp", ".sop", ".vrp")


def read_tsplib(path: Path) -> Tsplib:
    file = _parse(path)
    file.choice("TYPE", ("TSP", "ATSP"), default="TSP")
    _check_header(file)
    weights = file.choice("EDGE_WEIGHT_TYPE", ("EXPLICIT", *METRICS))
    nodes = file.dimension(MAX_MATRIX_NODES if weights == "EXPLICIT" else MAX_NODES)
    if weights == "EXPLICIT":
        names = [str(node + 1) for node in range(nodes)]
        distance = _explicit(file, nodes)
        if "DISPLAY_DATA_SECTION" not in file.entries:
            return Tsplib(names, distance, None, {}, "", _fixed(file, names))
        shown = _nodes(file, "DISPLAY_DATA_SECTION", nodes, 2)[1]
        return Tsplib(names, distance, shown, _by_axis("xy", shown), "", _fixed(file, names))
    names, point = _nodes(file, "NODE_COORD_SECTION", nodes, 3 if "3D" in weights else 2)
    places = METRICS[weights](point)
    fixed = _fixed(file, names)
    if places.is_too_coarse():
        places = replace(places, rounding=EXACT)
        note(path, f"most nodes are under 1 from the next, so {weights} is not rounded")
    if weights == "GEO":
        return Tsplib(names, places, point[:, ::-1], _by_axis(("lat", "lon"), point), "km", fixed)
    return Tsplib(names, places, point[:, :2], _by_axis("xyz", point), "", fixed)


def read_tour(path: Path) -> list[str]:
    """The nodes of the file's first tour."""
    numbers = [*_parse(path).numbers("TOUR_SECTION"), -1]
    return [f"{number:.15g}" for number in numbers[: numbers.index(-1)]]


def write_tour(path: Path, numbers: Sequence[object]) -> None:
    lines = ["TYPE : TOUR", f"DIMENSION : {len(numbers)}", "TOUR_SECTION", *numbers, -1, "EOF"]
    with atomic_write(path) as draft:
        draft.write_text("".join(f"{line}\n" for line in lines))


@dataclass(frozen=True)
class _File:
    """A TSPLIB file, split at its keywords."""

    path: Path
    entries: dict[str, tuple[int, str]]  # keyword: its line, and the text up to the next keyword

    def error(self, keyword: str, cause: str, lines_on: int = 0) -> InputError:
        return InputError(f"{self.path}, line {self.entries[keyword][0] + lines_on}: {cause}")

    def text(self, keyword: str) -> str:
        if keyword not in self.entries:
            raise InputError(
                f"{self.path}: there is no {keyword}, which TSPLIB needs here; "
                "if the file is a plain table, end its name in .csv"
            )
        return self.entries[keyword][1]

    def choice(self, keyword: str, known: Sequence[str], default: str = "") -> str:
        """The keyword's value, which must be one of those `known`."""
        if default and keyword not in self.entries:
            return default
        word = [*self.text(keyword).upper().split(), ""][0]
        if word not in known:
            raise self.error(
                keyword, f"{keyword} {word} is not supported; only {', '.join(known)} are"
            )
        return word

    def dimension(self, limit: int) -> int:
        text = self.text("DIMENSION").strip()
        if not (text.isdecimal() and 0 < float(text) <= limit):
            cause = f"DIMENSION is {text[:20]!r}; it must be from 1 to the limit of {limit:,}"
            raise self.error("DIMENSION", cause)
        return int(float(text))

    def numbers(self, section: str) -> np.ndarray:
        rows = []
        for offset, line in enumerate(self.text(section).split("\n")):
            try:
                rows.append(np.array(line.split(), np.float64))
            except ValueError as error:
                raise self.error(section, str(error), offset) from None
            if not (np.abs(rows[-1]) <= LARGEST_NUMBER).all():
                raise self.error(section, f"a number is not within ±{LARGEST_NUMBER:g}", offset)
        return np.concatenate(rows)


def _parse(path: Path) -> _File:
    """Split the text at its keywords, and refuse the sections that we cannot honour."""
    text = read_text(path)
    file = _File(path, {})
    matches = list(filter(_is_keyword, _KEYWORD_LINE.finditer(text)))
    ends = [*(match.start() for match in matches[1:]), len(text)]
    line = 1
    position = 0
    for match, end in zip(matches, ends, strict=False):
        line += text.count("\n", position, match.start())
        position = match.start()
        keyword = match[1].upper()
        if keyword == "EOF":
            break
        if keyword == "FIXED_EDGES":  # as some published files have it
            keyword = "FIXED_EDGES_SECTION"
        if keyword in file.entries and keyword != "COMMENT":
            raise InputError(f"{path}, line {line}: {keyword} is there twice")
        file.entries[keyword] = line, text[match.start(3) : end]
        _refuse_unsupported(file, keyword)
    return file


def _is_keyword(match: re.Match[str]) -> bool:
    """Any other word stays in its section, where it is later named as the fault."""
    word, colon = match[1].upper(), match[2]
    return bool(colon) or "_" in word or word in ("EOF", "TYPE", "DIMENSION", "COMMENT")


def _refuse_unsupported(file: _File, keyword: str) -> None:
    if keyword.startswith(_CONSTRAINTS):
        advice = "it is valid TSPLIB, but no tour can be held to it; delete it to solve without it"
    elif keyword.endswith("_SECTION") and keyword not in _SECTIONS:
        advice = suggestion(keyword, _SECTIONS)
    else:
        return
    file.choice("TYPE", ("TSP", "ATSP"), default="TSP")  # another type is the plainer cause
    raise file.error(keyword, f"{keyword} is not supported; {advice}")


def _check_header(file: _File) -> None:
    """Bare coordinates do not say how to measure, so tell the user which lines to add."""
    is_whole = {"DIMENSION", "EDGE_WEIGHT_TYPE", "NODE_COORD_SECTION"} <= file.entries.keys()
    if is_whole or "EDGE_WEIGHT_SECTION" in file.entries:
        return
    nodes = len(re.findall(r"^[ \t]*\d+([ \t]+\S+){2}[ \t]*$", read_text(file.path), re.MULTILINE))
    needed = (f"DIMENSION: {nodes}", "EDGE_WEIGHT_TYPE: EUC_2D", "NODE_COORD_SECTION")
    missing = [line for line in needed if line.partition(":")[0] not in file.entries]
    lines = ", ".join(map(repr, missing))
    if nodes:
        raise InputError(
            f"{file.path}: the TSPLIB header is missing or incomplete. If these are points on a "
            f"plane, add {counted(len(missing), 'line')} above them: {lines}. "
            "Or save them as a CSV file with the header node,x,y or node,lat,lon"
        )


def _nodes(file: _File, section: str, nodes: int, coordinates: int) -> tuple[list[str], np.ndarray]:
    """The names and coordinates of the nodes in a section, in the order of their numbers."""
    widths = [len(line.split()) for line in file.text(section).split("\n")]
    for offset, width in enumerate(widths):
        if width not in (0, 1 + coordinates):
            raise file.error(
                section, f"a node needs its number and {coordinates} coordinates", offset
            )
    rows = file.numbers(section).reshape(-1, 1 + coordinates)
    if len(rows) != nodes:
        raise file.error("DIMENSION", f"DIMENSION is {nodes}, but {section} has {len(rows)} nodes")
    rows = rows[rows[:, 0].argsort()]
    if (twice := rows[1:, 0][np.diff(rows[:, 0]) == 0]).size:
        raise file.error(section, f"node {twice[0]:g} is in this section twice")
    return [f"{number:.15g}" for number in rows[:, 0]], rows[:, 1:]


def _by_axis(axes: Sequence[str], point: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(axes, point.T, strict=False))


def _fixed(file: _File, names: list[str]) -> list[tuple[int, int]]:
    section = "FIXED_EDGES_SECTION"
    if section not in file.entries:
        return []
    ends = [f"{number:.15g}" for number in file.numbers(section)]
    ends = ends[:-1] if ends[-1:] == ["-1"] else ends
    node = {name: index for index, name in enumerate(names)}
    if stray := [end for end in ends if end not in node]:
        raise file.error(section, f"a fixed edge has the node {stray[0]}, which the file has not")
    if len(ends) % 2:
        raise file.error(section, "a fixed edge needs two nodes")
    return [(node[a], node[b]) for a, b in zip(ends[::2], ends[1::2], strict=True)]


def _explicit(file: _File, nodes: int) -> np.ndarray:
    """The full matrix of distances, from a section that lists it whole or as a triangle."""
    layout = file.choice("EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *_TRIANGLES))
    values = file.numbers("EDGE_WEIGHT_SECTION")
    if layout == "FULL_MATRIX":
        wanted = nodes**2
    elif "DIAG" in layout:
        wanted = nodes * (nodes + 1) // 2
    else:
        wanted = nodes * (nodes - 1) // 2
    if len(values) != wanted:
        cause = "the DIMENSION is wrong"
        if len(values) < wanted:
            cause = f"the matrix is cut off, or {cause}"
        raise file.error(
            "EDGE_WEIGHT_SECTION",
            f"{layout} with DIMENSION {nodes} has {wanted:,} weights, but {len(values):,} follow; "
            f"{cause}",
        )
    if layout == "FULL_MATRIX":
        return values.reshape(nodes, nodes)
    distance = np.zeros((nodes, nodes))
    triangle, diagonal = _TRIANGLES[layout]
    rows, columns = triangle(nodes, diagonal)
    distance[rows, columns] = distance[columns, rows] = values
    return distance
