"""A list of allowed pairs, each with its cost."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from data.errors import InputError
from data.matrices.labels import FORBIDDING, is_text
from data.tables.cells import read_sheet
from data.tables.choices import column_name
from data.tables.columns import Body, Column, read_columns
from data.tables.header import candidates
from data.tables.notes import note
from data.tables.numerals import readings
from data.tables.reader import MAX_TITLE_ROWS, has_columns, read_table
from data.tables.sources import TableSource, table_source
from data.tables.table import Table

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_SIDE = 2_000_000
MAX_COST = 1e300
COLUMNS = ("row", "column", "cost")
_MEASURES = {
    *("cost", "price", "profit", "score", "weight", "value"),
    *("distance", "km", "time", "minutes", "duration"),
}


class PairList(NamedTuple):
    """The allowed pairs of a sparse matrix. No pair is there twice, and every cost is finite."""

    rows: np.ndarray
    columns: np.ndarray
    costs: np.ndarray
    shape: tuple[int, int]


def names_a_measure(title: str) -> bool:
    return not _MEASURES.isdisjoint(column_name(title).split("_"))


def read_pairs(
    source: TableSource | Path,
) -> tuple[PairList, list[str], list[str]]:
    """The pairs that are not forbidden, and the labels of both sides."""
    source = table_source(source)
    table = _table(source)
    down, across = (table.distinct_ids(side).distinct for side in COLUMNS[:2])
    pairs = pairs_in(table, COLUMNS, down, across, -MAX_COST, MAX_COST)
    if not len(pairs.costs):
        raise InputError(f"{source}: no pair has a cost")
    return pairs, down, across


def pairs_in(
    table: Table, titles: Sequence[str], down: list[str], across: list[str], low: float, high: float
) -> PairList:
    """The allowed pairs in a table.

    `titles` names three columns: a label among `down`, a label among `across`, and a cost between
    `low` and `high`.
    """
    rows, columns = (
        table.look_up(side, {label: place for place, label in enumerate(labels)})
        for side, labels in zip(titles, (down, across), strict=False)
    )
    is_repeat = np.ones(len(table), bool)
    is_repeat[np.unique(rows * len(across) + columns, return_index=True)[1]] = False
    if is_repeat.any():
        again = is_repeat.argmax()
        pair = f"{down[rows[again]]!r} and {across[columns[again]]!r}"
        raise table.error(again, f"the pair of {pair} is listed twice")
    costs = costs_in(table, titles[2], low, high)
    return _allowed(PairList(rows, columns, costs, (len(down), len(across))))


def costs_in(table: Table, column: str, low: float = -1e15, high: float = 1e15) -> np.ndarray:
    """A column of costs, with inf where a cell forbids its pair."""
    cells = Column.of(table.columns[column])
    if any(word in cells.joined.casefold() for word in FORBIDDING if word):
        table.columns[column] = ["" if cell.casefold() in FORBIDDING else cell for cell in cells]
    return table.numbers(column, low, high, default=np.inf)


def stored_pairs(sparse: "csr_array") -> PairList:
    """The pairs of a SciPy sparse array in any format. Every stored entry is one, even a zero."""
    if sparse.ndim != 2 or sparse.dtype.kind not in "fiub":
        raise InputError(f"{sparse.dtype} of shape {sparse.shape} is no matrix of numbers")
    if max(sparse.shape) > MAX_SIDE:
        raise InputError(f"shape {sparse.shape} is over the limit of {MAX_SIDE:,} a side")
    stored = sparse.tocsr(copy=True)
    stored.sum_duplicates()
    rows = np.repeat(np.arange(stored.shape[0], dtype=np.int32), np.diff(stored.indptr))
    costs = stored.data.astype(np.float64, copy=False)
    unusable = ~(np.abs(costs) <= MAX_COST) & (costs != np.inf)
    if unusable.any():
        bad = unusable.argmax()
        raise InputError(
            f"row {rows[bad]}, column {stored.indices[bad]} (from 0): {costs[bad]} is not a cost; "
            f"give a number within {MAX_COST:g} of zero, or inf to forbid the pair"
        )
    return _allowed(PairList(rows, stored.indices, costs, stored.shape))


def _allowed(pairs: PairList) -> PairList:
    if (kept := pairs.costs < np.inf).all():
        return pairs
    return PairList(pairs.rows[kept], pairs.columns[kept], pairs.costs[kept], pairs.shape)


def _table(source: TableSource) -> Table:
    """The list under our column names.

    A table of three columns may have any titles, or none. The cost is then last, unless another
    title names a measure.
    """
    if has_columns(source, COLUMNS):
        return read_table(source, COLUMNS)
    top = read_sheet(source, most_rows=MAX_TITLE_ROWS).rows
    rows = [row for row in top if any(row.cells[1:])] or top
    titles = [cell for cell in rows[0].cells if cell]
    if len(titles) != 3:
        return read_table(source, COLUMNS)  # which says what is missing
    if not any(map(readings, titles)) and is_text(titles[2]):
        free = [name for name in COLUMNS if not candidates(source.choices, titles, name)]
        taken = {
            titles[place] for name in COLUMNS for place in candidates(source.choices, titles, name)
        }
        left = sorted((title for title in titles if title not in taken), key=names_a_measure)
        table = read_table(
            source, COLUMNS, (), dict(zip(map(column_name, left), free, strict=False))
        )
        if not any(table.titles[side] in table.text(side).distinct for side in COLUMNS[:2]):
            return table  # or else the first row is a pair too, whose cost is at fault
    return _table_without_header(source)


def _table_without_header(source: TableSource) -> Table:
    sheet, rest = read_columns(source) or (read_sheet(source), Body.of([], 3))
    for row in sheet.rows:
        if len(row.cells) < 3 or any(row.cells[3:]) or source.choices.columns:
            raise InputError(
                f"{source}, row {row.number}: with no header, a row is row,column,cost"
            )
    note(source, "no header, so the columns are row, column and cost")
    numbers, cells = Body.of(sheet.rows, 3)
    columns = {name: Column(cells[n] + rest.columns[n]) for n, name in enumerate(COLUMNS)}
    return Table(source, [*numbers, *rest.row_numbers], {**columns}, sheet.point_is_decimal)
