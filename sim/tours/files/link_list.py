"""A user's list of the links that a tour may use."""

import numpy as np

from data import Choices, InputError, TableSource, note, read_table
from data.formats.tsplib import MAX_MATRIX_NODES
from data.matrices.pairs import costs_in
from data.tables.cells import Row
from data.tables.choices import column_name
from data.tables.columns import HOW_TO_SETTLE_LOOKALIKES, Column
from data.tables.header import candidates
from data.tables.reader import MAX_TITLE_ROWS
from data.words import first_few
from sim.tours.files.stops import check_size, labels_a_matrix
from sim.tours.problem import TourProblem

ENDS = ("from", "to")
COLUMNS = (*ENDS, "distance")

_UNITS = {
    **dict.fromkeys(("distance", "length", "cost", "weight", "time", "duration"), ""),
    **dict.fromkeys(("km", "distance_km"), "km"),
    **dict.fromkeys(("metres", "meters", "distance_m"), "m"),
    **dict.fromkeys(("minutes", "time_min"), "min"),
    **dict.fromkeys(("seconds", "time_s"), "s"),
    "miles": "mi",
}
_SYNONYMS = {"origin": "from", "source": "from", "destination": "to", "target": "to"}
_SYNONYMS |= dict.fromkeys(_UNITS.keys() - {"distance"}, "distance")


def read_links(source: TableSource, rows: list[Row]) -> TourProblem | None:
    """The problem in the file's `rows`, or None if no header names two of a link's columns."""
    for start, (_, titles) in enumerate(rows[:MAX_TITLE_ROWS]):
        if heads_links(source.choices, titles):
            return None if labels_a_matrix(titles, rows[start + 1 :]) else _problem(source)
    return None


def heads_links(choices: Choices, titles: list[str]) -> bool:
    return sum(bool(candidates(choices, titles, name, _SYNONYMS)) for name in COLUMNS) > 1


def _problem(source: TableSource) -> TourProblem:
    table = read_table(source, COLUMNS, (), _SYNONYMS)
    ends = zip(*map(table.ids, ENDS), strict=True)
    node = {name: index for index, name in enumerate(dict.fromkeys(n for e in ends for n in e))}
    check_size(source, len(node), MAX_MATRIX_NODES)
    if pairs := Column(node).lookalikes():  # a slip would make a stop of its own
        doubts = first_few([f"{one!r} and {other!r} may be one stop" for one, other in pairs], "; ")
        raise InputError(f"{source}: {doubts}. {HOW_TO_SETTLE_LOOKALIKES}")
    tails, heads = (table.look_up(end, node) for end in ENDS)
    lengths = costs_in(table, "distance")
    if np.isinf(lengths).all():
        raise InputError(f"{source}: no link has a distance under {table.titles['distance']!r}")
    distance, listed = np.full((len(node),) * 2, np.inf), np.zeros((len(node),) * 2, np.bool_)
    distance[tails, heads], listed[tails, heads] = lengths, tails != heads
    for row in np.flatnonzero(distance[tails, heads] != lengths)[:1]:
        link = " to ".join(repr(table.columns[end][row]) for end in ENDS)
        raise table.error(row, f"the link from {link} is listed again with another distance")
    if listed[heads, tails].any():
        note(source, "some links are listed both ways, so each row serves one way only")
    else:
        note(source, "no link is listed both ways, so each row serves both")
        distance[heads, tails] = lengths
    unit = _UNITS.get(column_name(table.titles["distance"]), "")
    return TourProblem(list(node), distance, unit=unit)
