"""Finds a matrix in a sheet, below any title and beside any margin, and splits off its labels."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

from data.errors import InputError
from data.matrices.labels import DASHES, is_text, labelled_sides
from data.tables.cells import Row, cell_fault
from data.tables.notes import note
from data.tables.sources import TableSource
from data.words import counted

_STARTS_AS_A_NUMBER = re.compile(r"\W*\d")  # as 5 km and $12 do


class Layout(NamedTuple):
    body: list[Row]  # the numbers alone
    column_numbers: list[int]  # where the body's columns are in the sheet, from 1
    row_labels: list[str] | None
    column_labels: list[str] | None


class Label(NamedTuple):
    """A label, with its row and column in the sheet for messages."""

    row: int
    column: int
    text: str


def find_layout(source: TableSource, rows: list[Row], between_places: bool) -> Layout:
    """Split a sheet's filled rows into the cells of the matrix and its labels."""
    titles, rows = _split_titles(rows)
    rows = [_whole_header(rows, source.choices.labels), *rows[1:]]
    _check_widths(source, rows)
    width = len(rows[0].cells)
    first = _margin(rows, source.choices.labels, between_places)
    end = _filled_width(rows)
    top = Row(rows[0].number, rows[0].cells[first:end])
    sides = labelled_sides(source, top, [row.cells[first] for row in rows[1:]], between_places)
    if sides == "rows" and first == 0:  # then a lone label is a row with every pair forbidden
        rows = [row for row in titles if len(row.cells) == width] + rows
    header = rows[0] if sides in ("columns", "both") else None
    body = [row for row in rows[1:] if row.cells != header.cells] if header else rows
    if not body:
        raise InputError(f"{source}: there are no rows of numbers")

    has_row_labels = sides in ("rows", "both")
    start = first + 1 if has_row_labels else first
    if between_places and not header:  # the last column of half a square is empty
        end = max(end, min(start + len(body), width))
    columns = list(range(start, end))
    if header and has_row_labels and columns:
        columns = _without_remarks(source, header, body, columns, between_places)
    if not columns:
        raise InputError(f"{source}, row {body[0].number}: there are no numbers beside the labels")
    down = [Label(n, first + 1, cells[first]) for n, cells in body] if has_row_labels else []
    across = [Label(header.number, n + 1, header.cells[n]) for n in columns] if header else []
    return Layout(
        body=[Row(number, [cells[n] for n in columns]) for number, cells in body],
        column_numbers=[n + 1 for n in columns],
        row_labels=checked_labels(source, "row", down, between_places),
        column_labels=checked_labels(source, "column", across, between_places),
    )


def checked_labels(
    source: TableSource, side: str, labels: Sequence[Label], between_places: bool
) -> list[str] | None:
    """The texts of the labels on one `side`, "row" or "column"; None if there are none.

    A label may repeat, as when a course has two posts to fill. A place's label may not.
    """
    seen: set[str] = set()
    for row, column, text in labels:
        if not text:
            raise InputError(f"{source}, row {row}: a {side} has no label")
        if fault := cell_fault(text, row, column):
            raise InputError(f"{source}, row {row}: a label {fault}")
        if text in seen and between_places:
            raise InputError(f"{source}, row {row}: the {side} label {text!r} is there twice")
        seen.add(text)
    if len(seen) < len(labels):
        note(source, f"{side}s that share a label are separate {side}s")
    return [label.text for label in labels] or None


def _split_titles(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The leading rows that hold only a title in their first cell, and the other rows."""
    rest = list(dropwhile(lambda row: is_text(row.cells[0]) and not any(row.cells[1:]), rows))
    if not rest or len(rest[0].cells) == 1:
        return [], rows
    return rows[: len(rows) - len(rest)], rest


def _whole_header(rows: list[Row], chosen_labels: str | None) -> Row:
    """The first row, padded if it is one cell short.

    It may lack the separator that ends the other rows, or the corner cell, which R leaves out.
    """
    (number, cells), *others = rows
    if others and len(cells) == len(others[0].cells) - 1:
        if not any(row.cells[-1] for row in others):
            return Row(number, [*cells, ""])
        if chosen_labels == "both" or is_text(others[0].cells[0]):
            return Row(number, ["", *cells])
    return rows[0]


def _check_widths(source: TableSource, rows: list[Row]) -> None:
    [(width, _)] = Counter(len(row.cells) for row in rows).most_common(1)
    for row in rows:
        if len(row.cells) != width:
            raise InputError(
                f"{source}, row {row.number}: the row is ragged: it has "
                f"{counted(len(row.cells), 'cell')} where others have {width}"
            )


def _margin(rows: list[Row], chosen_labels: str | None, between_places: bool) -> int:
    """The number of columns to the left of the matrix and its labels."""
    top, *others = (row.cells for row in rows)
    names = {cell.casefold() for cell in top if is_text(cell)}
    if not names and chosen_labels in (None, "none"):
        return 0  # without labels, an empty column is one whose pairs are all forbidden
    if between_places and len(others) > 1:  # a code may stand before each place's name
        for column in range(len(top) - len(others)):
            if {cells[column].casefold() for cells in others} <= names - set(DASHES):
                return column
    return min(_first_filled(row) for row in rows)


def _first_filled(row: Row) -> int:
    return next(index for index, cell in enumerate(row.cells) if cell)


def _filled_width(rows: list[Row]) -> int:
    """The width without the separators that end every row."""
    width = len(rows[0].cells)
    while not any(row.cells[width - 1] for row in rows):
        width -= 1
    return width


def _without_remarks(
    source: TableSource, header: Row, body: list[Row], columns: list[int], between_places: bool
) -> list[int]:
    """Leave out the columns that hold only words, such as a second name.

    Words in only some rows may be mistyped costs among forbidden pairs. Between places that is
    safe too, since a matrix that has lost a true column is no longer square.
    """
    row_labels = {cells[columns[0] - 1].casefold() for _, cells in body}

    def is_word(cell: str) -> bool:
        return not _STARTS_AS_A_NUMBER.match(cell) and is_text(cell) and cell not in DASHES

    def is_remark(column: int) -> bool:
        if not between_places:
            return len(body) > 1 and all(is_word(cells[column]) for _, cells in body)
        if header.cells[column].casefold() in row_labels:
            return False
        return all(is_word(cells[column]) for _, cells in body if cells[column])

    remarks = set(filter(is_remark, columns))
    for column in sorted(remarks):
        title = header.cells[column] or "(no title)"
        note(source, f"left out the column {title!r}, which has no numbers")
    return [column for column in columns if column not in remarks]
