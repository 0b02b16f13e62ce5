"""Read a table of the links that a tour may use, with the columns from, to and distance."""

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

# The titles that the column `distance` may have, each with the unit that it implies.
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
        if is_link_header(source.choices, titles):
            return None if labels_a_matrix(titles, rows[start + 1 :]) else _problem(source)
    return None


def is_link_header(choices: Choices, titles: list[str]) -> bool:
    """Two of the three columns are enough, so that a missing third gets a clear message."""
    found = [name for name in COLUMNS if candidates(choices, titles, name, _SYNONYMS)]
    return len(found) >= 2


def _problem(source: TableSource) -> TourProblem:
    table = read_table(source, COLUMNS, (), _SYNONYMS)
    links = zip(table.ids("from"), table.ids("to"), strict=True)
    names = list(dict.fromkeys(name for link in links for name in link))
    node_of = {name: node for node, name in enumerate(names)}
    check_size(source, len(names), MAX_MATRIX_NODES)
    lookalikes = Column(node_of).lookalikes()
    if lookalikes:  # a typing slip would otherwise become a stop of its own
        doubts = [f"{one!r} and {other!r} may be one stop" for one, other in lookalikes]
        raise InputError(f"{source}: {first_few(doubts, '; ')}. {HOW_TO_SETTLE_LOOKALIKES}")

    tails, heads = table.look_up("from", node_of), table.look_up("to", node_of)
    lengths = costs_in(table, "distance")
    if np.isinf(lengths).all():
        raise InputError(f"{source}: no link has a distance under {table.titles['distance']!r}")
    distance = np.full((len(names), len(names)), np.inf)
    distance[tails, heads] = lengths
    is_overwritten = distance[tails, heads] != lengths
    if is_overwritten.any():
        row = int(is_overwritten.argmax())
        link = " to ".join(repr(table.columns[end][row]) for end in ENDS)
        raise table.error(row, f"the link from {link} is listed again with another distance")

    is_listed = np.zeros(distance.shape, np.bool_)
    is_listed[tails, heads] = tails != heads
    if is_listed[heads, tails].any():
        note(source, "some links are listed both ways, so each row serves one way only")
    else:
        note(source, "no link is listed both ways, so each row serves both")
        distance[heads, tails] = lengths
    unit = _UNITS.get(column_name(table.titles["distance"]), "")
    return TourProblem(names, distance, unit=unit)
