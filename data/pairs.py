"""A list of allowed pairs, each with its cost."""

from pathlib import Path

import numpy as np

from data.cells import read_sheet
from data.choices import choices, column_name, note
from data.errors import InputError
from data.header import candidates
from data.matrix_labels import FORBIDDING
from data.numerals import readings
from data.reader import has_columns, read_table
from data.table import Table
from data.workbook import check_cells

COLUMNS = ("row", "column", "cost")
_MEASURES = {
    *("cost", "price", "profit", "score", "weight", "value"),
    *("distance", "km", "time", "minutes", "duration"),
}


def names_a_measure(title: str) -> bool:
    return not _MEASURES.isdisjoint(column_name(title).split("_"))


def read_pairs(path: Path) -> tuple[np.ndarray, list[str], list[str]]:
    """The costs, with inf for a pair that is not listed, and the labels of both sides."""
    table = _table(path)
    down, across = (list(dict.fromkeys(table.ids(side))) for side in COLUMNS[:2])
    check_cells(path, len(down), len(across))
    rows, columns = (
        table.look_up(side, {label: place for place, label in enumerate(labels)})
        for side, labels in (("row", down), ("column", across))
    )
    firsts = np.unique(rows * len(across) + columns, return_index=True)[1]
    for again in np.setdiff1d(np.arange(len(table)), firsts)[:1]:
        pair = f"{down[rows[again]]!r} and {across[columns[again]]!r}"
        raise table.error(again, f"the pair of {pair} is listed twice")
    table.columns["cost"] = ["" if c.casefold() in FORBIDDING else c for c in table.columns["cost"]]
    values = np.full((len(down), len(across)), np.inf)
    values[rows, columns] = table.numbers("cost", -1e300, 1e300, default=np.inf)
    if np.isinf(values).all():
        raise InputError(f"{path}: no pair has a cost")
    return values, down, across


def _table(path: Path) -> Table:
    """Three columns need no names of ours: the cost is last, unless its title shows otherwise."""
    if has_columns(path, COLUMNS):
        return read_table(path, COLUMNS)
    sheet = read_sheet(path)
    rows = [row for row in sheet.rows if any(row.cells[1:])] or sheet.rows
    titles = [cell for cell in rows[0].cells if cell]
    if len(titles) != 3:
        return read_table(path, COLUMNS)  # which says what is missing
    if not any(map(readings, titles)) and titles[2].casefold() not in FORBIDDING:
        free = [name for name in COLUMNS if not candidates(titles, name)]
        taken = {titles[place] for name in COLUMNS for place in candidates(titles, name)}
        left = sorted((title for title in titles if title not in taken), key=names_a_measure)
        return read_table(path, COLUMNS, (), dict(zip(map(column_name, left), free, strict=False)))
    for row in sheet.rows:
        if len(row.cells) < 3 or any(row.cells[3:]) or choices().columns:
            raise InputError(f"{path}, row {row.number}: with no header, a row is row,column,cost")
    note(path, "no header, so the columns are row, column and cost")
    columns = {name: [row.cells[n] for row in sheet.rows] for n, name in enumerate(COLUMNS)}
    return Table(path, [row.number for row in sheet.rows], columns, sheet.point_is_decimal)
