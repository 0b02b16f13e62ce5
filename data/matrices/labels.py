"""Decides which sides of a matrix hold labels, from its first row and first column alone.

docs/files.md states the rules for users. Where none applies, they are asked to set `labels`.
"""

import re
from collections.abc import Sequence

from data.errors import InputError
from data.mentions import setting
from data.tables.cells import PARQUET_HEADER, SPREADSHEET_ERROR, Row
from data.tables.notes import note
from data.tables.numerals import readings
from data.tables.sources import TableInMemory, TableSource

# Cells that forbid their pair.
FORBIDDING = ("", "inf", "+inf", "infinity", "+infinity", "∞", "null")  # OSRM writes null
DASHES = ("-", "\u2013", "\u2014", "x", "X")

# Taking a faulty number for a label would hide the fault.
_FAULTY_NUMBERS = ("-inf", "-infinity", "nan", "-nan", "n/a", "#n/a", "none")
_CORNER_TITLE = re.compile(
    r"(vehicle|driver|worker|agent|row|name|label|index|cost|from|city|node|id)s?([ _]?id)?"
    r"|(?!n/a$)[a-z ]+[/\\][a-z ]+",
    re.IGNORECASE,
)
_NOTES = {
    "none": "no labels: every cell is a number of the matrix",
    "rows": "the first column is labels, and the first row is not",
    "columns": "the first row is labels, and the first column is not",
    "both": "the first row and the first column are labels",
}


def labelled_sides(source: TableSource, top: Row, down: Sequence[str], between_places: bool) -> str:
    """Which sides are labels: "none", "rows", "columns" or "both".

    `top` is the first row, and `down` is the first column below it.
    """
    source.choices.used_labels = True
    sides = (
        source.choices.labels
        or _sides_of_frame(source)
        or _by_rule(source, top, down, between_places)
    )
    note(source, _NOTES[sides])
    return sides


def is_text(cell: str) -> bool:
    """Whether the cell may be a name: it is no number, forbidden pair or spreadsheet error."""
    if cell.casefold() in (*FORBIDDING, *_FAULTY_NUMBERS) or SPREADSHEET_ERROR.fullmatch(cell):
        return False
    return not readings(cell)


def is_series(labels: Sequence[str]) -> bool:
    """Whether labels differ only in a number or a lone last letter: T1, T2, or Bay A, Bay B."""
    patterns = {re.sub(r"\d+", "0", re.sub(r"\b[^\W\d]$", "a", label)) for label in labels}
    return len(patterns) <= 1


def without_row_numbers(source: TableInMemory) -> TableInMemory:
    """Drop a DataFrame's index of row numbers, as filtering leaves, if a column has the labels."""
    frame = source.frame
    if frame.index.nlevels > 1:
        levels = frame.index.nlevels
        raise InputError(f"{source}: the index has {levels} levels, and a matrix has one")
    if frame.empty or frame.index.name is not None or frame.index.dtype.kind not in "iu":
        return source
    has_names = all(isinstance(cell, str) and is_text(cell) for cell in frame.iloc[:, 0])
    if has_names or _CORNER_TITLE.fullmatch(str(frame.columns[0])):
        return TableInMemory(frame.reset_index(drop=True), source.role, source.choices)
    return source


def _sides_of_frame(source: TableSource) -> str | None:
    """The sides that a DataFrame's own index and types show; None if the rules must decide."""
    if not isinstance(source, TableInMemory):
        return None
    if source.has_index:
        return "both"
    has_text = source.has_header or any(dtype.kind == "O" for dtype in source.frame.dtypes)
    return None if has_text else "none"


def _by_rule(source: TableSource, top: Row, down: Sequence[str], between_places: bool) -> str:
    """Apply the rules of docs/files.md, in their order. They turn on the top left cell."""
    corner, *across = top.cells
    if between_places and corner in DASHES:  # the distance from the first place to itself
        corner = ""
    is_header = top.number == PARQUET_HEADER  # typed column titles are never costs
    corner_is_name = is_header or is_text(corner)
    if not across:
        return "columns" if corner_is_name else "none"
    names_across = is_header or _are_names(across)
    names_down = _are_names(down)
    if (names_across and names_down) or _CORNER_TITLE.fullmatch(corner):
        return "both"

    if not corner:
        if names_across or names_down or (_counts_up(across) and _counts_up(down)):
            return "both"
        if down and all(map(readings, (*across, *down))):  # ids, or one forbidden pair?
            raise _ambiguous(source, top, "the first row and column", "both", "none")
        return "none"

    if not corner_is_name:
        # pandas writes the header 0, 1, 2, ... above a matrix that has no titles.
        if corner == "0" and len(across) > 2 and _counts_up(top.cells) and not between_places:
            raise _ambiguous(source, top, "the first row", "columns", "none")
        return "none"

    # A name in the corner may head a side of ids, as in `Truck,9,7`, or be the first label of the
    # other side, as in `Anna,9,7`. Between places, only the right reading is square.
    if names_across:
        if between_places or not down or is_series(top.cells):
            return "columns"
        raise _ambiguous(source, top, "the first column", "both", "columns")
    if names_down or not down:
        if between_places or is_series([corner, *down]):
            return "rows"
        raise _ambiguous(source, top, "the first row", "both", "rows")
    raise _ambiguous(source, top, "the first row and column", "both", "none")


def _are_names(cells: Sequence[str]) -> bool:
    return any(cells) and all(is_text(cell) for cell in cells if cell)


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether they are 0, 1, 2, ... or 1, 2, 3, ..."""
    if not cells or cells[0] not in ("0", "1"):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def _ambiguous(
    source: TableSource, top: Row, part: str, if_labels: str, if_costs: str
) -> InputError:
    start = f", from {top.cells[0]!r} on," if top.cells[0] else ""
    return InputError(
        f"{source}, row {top.number}: {part}{start} may hold labels or costs; "
        f"pass {setting('labels', if_labels)} if labels, "
        f"and {setting('labels', if_costs)} if costs"
    )
