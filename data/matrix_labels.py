"""Tells a matrix's title and labels from its numbers, or refuses where it may be either."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from data.cells import PARQUET_HEADER, SPREADSHEET_ERROR, Row, cell_fault
from data.choices import choices, note
from data.errors import InputError
from data.frames import InMemory
from data.numerals import readings
from data.words import counted

FORBIDDING = ("", "inf", "+inf", "infinity", "+infinity", "∞", "null")  # OSRM writes null
DASHES = ("-", "\u2013", "\u2014", "x", "X")
SAMPLED = 50  # rows and columns, whose numbers show what a cost looks like

# These are faulty numbers. Taking one for a label would hide the fault.
_NOT_LABELS = (*FORBIDDING, "-inf", "-infinity", "nan", "-nan", "n/a", "#n/a", "none")
_CORNER = re.compile(
    r"(vehicle|driver|worker|agent|row|name|label|index|cost|from|city|node|id)s?([ _]?id)?"
    r"|[a-z ]+[/\\][a-z ]+",
    re.IGNORECASE,
)
_SAID = {
    "none": "no labels: every cell is a number of the matrix",
    "rows": "the first column is labels, and the first row is not",
    "columns": "the first row is labels, and the first column is not",
    "both": "the first row and the first column are labels",
}


class Labelled(NamedTuple):
    body: list[Row]  # the numbers alone
    row_labels: list[str] | None
    column_labels: list[str] | None
    first_column: int  # of the numbers, counted from 1 as in a spreadsheet


def split_index(path: InMemory, rows: list[Row]) -> tuple[list[Row], str | None]:
    """A DataFrame's rows, and its labelled sides where its index or its lack of titles shows them.

    Filtering leaves an index of row numbers, which gives way to a column of names.
    """
    index, (_, *titles) = path.frame.index, rows[0].cells
    if not path.has_index:
        has_text = path.has_header or any(dtype.kind == "O" for dtype in path.frame.dtypes)
        return rows, None if has_text else "none"
    if index.nlevels > 1:
        raise InputError(f"{path}: the index has {index.nlevels} levels, and a matrix has one")
    if index.name is None and index.dtype.kind in "iu" and titles and len(rows) > 1:
        is_named = _CORNER.fullmatch(titles[0]) or all(is_text(row.cells[1]) for row in rows[1:])
        if is_named:
            return [Row(number, cells[1:]) for number, cells in rows], None
    return rows, "both"


def split_labels(
    path: Path, rows: list[Row], between_places: bool = False, sides: str | None = None
) -> Labelled:
    """As `--labels` says, or else `sides`, or else as the file shows."""
    titles, rows = _split_title(rows)
    margin = _empty_margin(rows)
    rows = [Row(row.number, row.cells[margin:]) for row in rows] if margin else rows
    rows = [_whole_header(rows), *rows[1:]]
    _check_widths(path, rows)
    sides = choices().labels or sides or _labelled_sides(path, rows, between_places)
    choices().used.add(("labels",))
    if sides == "rows" and not margin:  # there a lone label is a row with every pair forbidden
        rows = [row for row in titles if len(row.cells) == len(rows[0].cells)] + rows
    header = rows[0] if sides in ("columns", "both") else None
    start = int(sides in ("rows", "both"))
    body = [row for row in rows[1:] if row != header] if header else rows
    if not body:
        raise InputError(f"{path}: there are no rows of numbers")
    end = len(body[0].cells)
    least = start + len(body) if between_places and not header else start
    while end > least and not any(row.cells[end - 1] for row in rows):  # trailing separators
        end -= 1
    if start == end:
        raise InputError(f"{path}, row {body[0].number}: there are no numbers beside the labels")
    down = [(row.number, margin + 1, row.cells[0]) for row in body] if start else []
    across = (
        [(header.number, margin + n + 1, header.cells[n]) for n in range(start, end)]
        if header
        else []
    )
    note(path, _SAID[sides])
    return Labelled(
        body=[Row(row.number, row.cells[start:end]) for row in body],
        row_labels=_labels(path, "row", down, between_places),
        column_labels=_labels(path, "column", across, between_places),
        first_column=1 + margin + start,
    )


def _labelled_sides(path: Path, rows: list[Row], between_places: bool) -> str:
    """Text is labels. Numbers are if the corner shows it, and may be if they look like ids."""
    corner, *across = rows[0].cells
    down, inner = [row.cells[0] for row in rows[1:]], [row.cells[1:] for row in rows[1:]]
    while (
        len(across) > 1 and not between_places and not any(row.cells[len(across)] for row in rows)
    ):
        across.pop()  # trailing separators
    corner = "" if between_places and corner in DASHES else corner
    if not across:
        return "columns" if is_text(corner) or rows[0].number == PARQUET_HEADER else "none"
    texts = sum(map(is_text, across))
    has_header = rows[0].number == PARQUET_HEADER or (
        texts == sum(map(bool, across)) > 0 and not readings(corner)
    )
    has_names = bool(down) and all(map(is_text, down))
    if _CORNER.fullmatch(corner) and is_text(corner):
        return "both"
    if has_header or has_names:
        if (has_header and has_names) or not corner:
            return "both"
        if not (has_header or is_text(corner)):
            return "none"  # so the text below is named as a fault
        plain = "columns" if has_header else "rows"
        words, numbers = (across, down) if has_header else (down, across)
        if between_places or is_like(corner, words) or not all(map(readings, numbers)):
            return plain
        # Nothing tells the header `Truck,9,7` from the row `Anna,9,7`. Rooms may be 1.01, 1.02.
        whole = [cell.removesuffix(".0") for cell in numbers]
        may_be_ids = _all_differ(whole, 1) or are_ids(whole, inner) or _are_unlike(numbers, inner)
        if not (numbers and (may_be_ids or _stands_out(corner, words))):
            return plain
    elif is_text(corner):
        if not down or texts:
            return "rows"
        plain = "none"
    elif corner:
        if between_places or len(across) < 3 or not _counts_up(rows[0].cells, 0):
            return "none"
        if _diagonal(rows) <= {"0"}:
            return "none"
        raise _doubt(path, rows[0], "columns", "none")  # pandas numbers a header from 0
    else:
        is_chart = across == down and len(down) > 1 and _diagonal(rows) - {"", *DASHES} == {"0"}
        if is_chart or (down and _counts_up(across, 0, 1) and _counts_up(down, 0, 1)):
            return "both"
        is_full = all(map({"", *DASHES}.isdisjoint, inner))
        is_only_gap = is_full and _all_differ(across) and _all_differ(down)
        if not (is_only_gap or (are_ids(across, inner) and are_ids(down, inner))):
            return "none"
        plain = "none"
    raise _doubt(path, rows[0], "both", plain)


def _doubt(path: Path, row: Row, one: str, other: str) -> InputError:
    part = {"rows": "row", "columns": "column"}.get(other, "row and column")
    start = f", from {row.cells[0]!r} on," if row.cells[0] else ""
    return InputError(
        f"{path}, row {row.number}: the first {'row' if one == 'columns' else part}{start} may "
        f"hold labels or costs; pass --labels {one} if labels, and --labels {other} if costs"
    )


def is_text(cell: str) -> bool:
    is_faulty = cell.casefold() in _NOT_LABELS or SPREADSHEET_ERROR.fullmatch(cell)
    return not is_faulty and not readings(cell)


def _diagonal(rows: list[Row]) -> set[str]:
    cells = (row.cells[n] for n, row in enumerate(rows[: len(rows[0].cells)]))
    return {re.sub(r"^0[.,]0+$", "0", cell) for cell in cells}


def _counts_up(cells: list[str], *firsts: int) -> bool:
    return any(cells == [str(first + n) for n in range(len(cells))] for first in firsts)


def _shape(label: str) -> str:
    """T1 and T2 have one shape, and so have A and B."""
    return re.sub(r"\d+", "0", re.sub(r"\b[^\W\d]$", "a", label))


def is_like(label: str, others: list[str]) -> bool:
    return set(map(_shape, others)) <= {_shape(label)}


def _all_differ(cells: list[str], fewest: int = 2) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells) >= fewest


def _stands_out(corner: str, labels: list[str]) -> bool:
    return len(labels) > 1 and any(
        len(kinds := set(map(kind, labels))) == 1 and kind(corner) not in kinds
        for kind in (_shape, str.islower, str.isupper)
    )


def are_ids(cells: list[str], inner: list[list[str]]) -> bool:
    """Whole numbers that are padded, or in order, or unlike any of the matrix's own."""
    if not cells or not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    ids = list(map(int, cells))
    if any(cell != str(number) for cell, number in zip(cells, ids, strict=True)):
        return True
    if len(set(ids)) > 1 and ids == sorted(ids) and (len(ids) > 2 or ids[1] - ids[0] == 1):
        return True
    return _are_apart(ids, _sample(inner)) and (len(set(ids)) > 2 or min(ids) > 99)


def _are_unlike(cells: list[str], inner: list[list[str]]) -> bool:
    """Three or more numbers that rise, or lie outside the others, or alone are whole or not."""
    values, sample = [min(readings(cell).values()) for cell in cells], _sample(inner)
    if len(values) < 3:
        return False
    most_are_whole = 2 * sum(value.is_integer() for value in sample) >= len(sample)
    are_another_kind = all(value.is_integer() != most_are_whole for value in values)
    return values == sorted(set(values)) or _are_apart(values, sample) or are_another_kind


def _sample(inner: list[list[str]]) -> list[float]:
    corner = (cell for row in inner[:SAMPLED] for cell in row[:SAMPLED])
    return [value for cell in corner for value in set(readings(cell).values())]


def _are_apart(values: Sequence[float], sample: list[float]) -> bool:
    return bool(sample) and (min(values) > max(sample) or max(values) < min(sample))


def _split_title(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """A title is text alone in its row."""
    rest = list(dropwhile(lambda row: is_text(row.cells[0]) and not any(row.cells[1:]), rows))
    if not rest or len(rest[0].cells) == 1:
        return [], rows
    return rows[: len(rows) - len(rest)], rest


def _whole_header(rows: list[Row]) -> Row:
    """It may lack the separator that ends the other rows, or, from R, the corner cell."""
    (number, cells), *others = rows
    if others and len(cells) == len(others[0].cells) - 1:
        if not any(row.cells[-1] for row in others):
            return Row(number, [*cells, ""])
        if choices().labels == "both" or is_text(others[0].cells[0]):
            return Row(number, ["", *cells])
    return rows[0]


def _empty_margin(rows: list[Row]) -> int:
    """Empty columns left of a labelled matrix. Without labels they are forbidden columns."""
    if choices().labels in (None, "none") and not any(map(is_text, rows[0].cells)):
        return 0
    return min(next(n for n, cell in enumerate(row.cells) if cell) for row in rows)


def _check_widths(path: Path, rows: list[Row]) -> None:
    [(width, _)] = Counter(len(row.cells) for row in rows).most_common(1)
    for row in rows:
        if len(row.cells) != width:
            raise InputError(
                f"{path}, row {row.number}: the row is ragged: it has "
                f"{counted(len(row.cells), 'cell')} where others have {width}"
            )


def _labels(
    path: Path, side: str, cells: list[tuple[int, int, str]], between_places: bool
) -> list[str] | None:
    """A course may have two posts, but a place has one row."""
    seen: set[str] = set()
    for row, column, label in cells:
        if not label:
            raise InputError(f"{path}, row {row}: a {side} has no label")
        if fault := cell_fault(label, row, column):
            raise InputError(f"{path}, row {row}: a label {fault}")
        if label in seen and between_places:
            raise InputError(f"{path}, row {row}: the {side} label {label!r} is there twice")
        seen.add(label)
    if len(seen) < len(cells):
        note(path, f"{side}s that share a label are separate {side}s")
    return [label for _, _, label in cells] or None
