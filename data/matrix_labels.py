"""Tells a matrix's title and labels from its numbers."""

import re
from collections import Counter
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from data.cells import SPREADSHEET_ERROR, TOTALS, Row
from data.errors import InputError
from data.numerals import readings

INFINITIES = ("inf", "+inf", "infinity", "+infinity", "∞")

# These are faulty numbers. Taking one for a label would hide the fault.
_NOT_LABELS = (*INFINITIES, "-inf", "-infinity", "nan", "-nan", "n/a", "#n/a", "null", "none")
_CORNER = re.compile(
    r"(vehicle|driver|worker|agent|row|name|label|index|cost|from|city|node|id)s?([ _]?id)?"
    r"|[a-z ]+[/\\][a-z ]+",
    re.IGNORECASE,
)


class Labelled(NamedTuple):
    body: list[Row]  # the numbers alone
    row_labels: list[str] | None
    column_labels: list[str] | None
    first_column: int  # of the numbers, counted from 1 as in a spreadsheet


def split_labels(path: Path, rows: list[Row]) -> Labelled:
    """Text in the first row or column is labels; so are numbers, where the corner says so."""
    rows = _without_title(rows)
    margin = _empty_margin(rows)
    rows = [Row(row.number, row.cells[margin:]) for row in rows]
    header = rows[0] if _is_header(path, rows) else None
    body = rows[1:] if header else rows
    if not body:
        raise InputError(f"{path}: there are no rows of numbers")
    if header and len(header.cells) == len(body[0].cells) - 1 and _is_text(body[0].cells[0]):
        header = Row(header.number, ["", *header.cells])  # R writes no corner cell
    _check_widths(path, [header, *body] if header else body)
    first_cells = [row.cells[0] for row in body]
    start = int(all(map(_is_text, first_cells)) or bool(header and _is_corner(header.cells[0])))
    end = len(body[0].cells)
    while header and not any(row.cells[end - 1] for row in (header, *body)):
        end -= 1
    if start == end:
        raise InputError(f"{path}, row {body[0].number}: there are no numbers beside the labels")
    if start:
        _check_labels(path, "row", [(row.number, row.cells[0]) for row in body])
    if header:
        _check_labels(path, "column", [(header.number, cell) for cell in header.cells[start:end]])
    return Labelled(
        body=[Row(row.number, row.cells[start:end]) for row in body],
        row_labels=first_cells if start else None,
        column_labels=header.cells[start:end] if header else None,
        first_column=1 + margin + start,
    )


def _is_text(cell: str) -> bool:
    is_faulty = cell.casefold() in _NOT_LABELS or SPREADSHEET_ERROR.fullmatch(cell)
    return bool(cell) and not is_faulty and not readings(cell)


def _is_corner(cell: str) -> bool:
    return not cell or (_is_text(cell) and bool(_CORNER.fullmatch(cell)))


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def _without_title(rows: list[Row]) -> list[Row]:
    """A title is text alone in its row. So is a label with every pair forbidden, among labels."""
    rest = list(dropwhile(lambda row: _is_text(row.cells[0]) and not any(row.cells[1:]), rows))
    if not rest or len(rest[0].cells) == 1:
        return rows
    labelled = _is_text(rest[0].cells[0]) and not any(map(_is_text, rest[0].cells[1:]))
    return rows if labelled and len(rows[0].cells) == len(rest[0].cells) else rest


def _empty_margin(rows: list[Row]) -> int:
    """Empty columns left of a labelled matrix. Without labels they are forbidden columns."""
    if not any(map(_is_text, rows[0].cells)):
        return 0
    return min(next(n for n, cell in enumerate(row.cells) if cell) for row in rows)


def _is_header(path: Path, rows: list[Row]) -> bool:
    corner, *across = rows[0].cells
    down = [row.cells[0] for row in rows[1:]]
    if not across:
        return _is_text(corner)
    if texts := sum(map(_is_text, across)):
        named = (corner and _is_corner(corner)) or (
            not corner and all(map(_is_text, down)) and down
        )
        return bool(named) or (texts == sum(map(bool, across)) and not readings(corner))
    if not corner:  # pandas numbers both sides; otherwise an empty corner is a forbidden pair
        return bool(down) and (all(map(_is_text, down)) or _numbers_are_labels(path, rows))
    if _is_corner(corner):
        return True
    alike = len({re.sub(r"\d", "", cell) for cell in (corner, *down)}) == 1
    if (
        _is_text(corner)
        and len(corner) > 1
        and len(across) > 2
        and _counts_up(across)
        and not alike
    ):
        raise InputError(
            f"{path}, row {rows[0].number}: this row may hold column labels or costs; "
            f"if labels, delete {corner!r}, and if costs, put a row of labels above it"
        )
    return False


def _numbers_are_labels(path: Path, rows: list[Row]) -> bool:
    """Of a matrix with an empty corner."""
    across, down = rows[0].cells[1:], [row.cells[0] for row in rows[1:]]
    diagonal = {"".join(row.cells[n : n + 1]) for n, row in enumerate(rows)} - {""}
    between_places = across == down and len(down) > 1 and diagonal and diagonal <= {"0", "0.0"}
    if between_places or (_counts_up(across) and _counts_up(down)):
        return True
    if _look_like_ids(across) and _look_like_ids(down):
        raise InputError(
            f"{path}, row {rows[0].number}: the first row and column may hold labels or costs; "
            "if labels, put id in the empty corner, and if costs, inf"
        )
    return False


def _look_like_ids(cells: list[str]) -> bool:
    """In rising order, and all of three digits or all of more, as a pivot table has them."""
    digits = {len(cell) * cell.isdecimal() for cell in cells}
    return len(cells) > 1 and len(digits) == 1 and min(digits) > 2 and cells == sorted(set(cells))


def _check_widths(path: Path, rows: list[Row]) -> None:
    [(width, _)] = Counter(len(row.cells) for row in rows).most_common(1)
    for row in rows:
        if len(row.cells) != width:
            raise InputError(
                f"{path}, row {row.number}: the row is ragged: it has {len(row.cells)} "
                f"cell(s) where others have {width}"
            )


def _check_labels(path: Path, side: str, labels: list[tuple[int, str]]) -> None:
    seen = set()
    for row_number, label in labels:
        if not label or label in seen:
            cause = (
                f"the {side} label {label!r} is there twice" if label else f"a {side} has no label"
            )
            raise InputError(f"{path}, row {row_number}: {cause}")
        if label.casefold() in TOTALS:
            raise InputError(f"{path}, row {row_number}: delete the {side} of totals, {label!r}")
        seen.add(label)
