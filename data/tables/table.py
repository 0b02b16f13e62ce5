"""A user's table, once it is read: names, references and numbers, each checked."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import SupportsIndex

import numpy as np

from data.errors import InputError, suggestion
from data.tables.cells import TOTALS
from data.tables.columns import HOW_TO_SETTLE_LOOKALIKES, Column
from data.tables.numerals import decimal_marks, number, plain_numbers, readings
from data.tables.sources import TableSource
from data.words import first_few

_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.(?!000)\d{3})+")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d")


def _as_decimal(cell: str, values: dict[str, float]) -> dict[str, float]:
    """Of a cell's readings, those in which its point or comma is the decimal mark, if any."""
    return {mark: value for mark, value in values.items() if mark in cell} or values


@dataclass(frozen=True)
class Table:
    """Named columns of text, which its methods turn into ids, references and numbers.

    A cell that does not fit raises an `InputError` that names its row.
    """

    source: TableSource
    row_numbers: list[int] | range
    columns: dict[str, list[str]]
    point_is_decimal: bool = True
    others: dict[str, str] = field(default_factory=dict)  # by title, a cell of each unread column
    titles: dict[str, str] = field(default_factory=dict)  # the file's own, for each of `columns`
    # Gives the title and all the cells of each unread column. `rows` does not narrow them.
    unread: Callable[[], list[tuple[str, list[str]]]] = list

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def error(self, index: SupportsIndex, cause: str) -> InputError:
        """An error about the row at this index, under the number that the user's file gives it."""
        return InputError(f"{self.source}, row {self.row_numbers[index]}: {cause}")

    def check_size(self, limit: int, what: str) -> None:
        if len(self) > limit:
            raise InputError(f"{self.source}: {len(self):,} {what} is over the limit of {limit:,}")

    def text(self, column: str) -> Column:
        """A column in which no cell may be empty."""
        cells = Column.of(self.columns[column])
        if "" in cells.distinct:
            raise self.error(cells.index(""), f"{column} is empty")
        return cells

    def ids(self, column: str) -> Column:
        """A column of ids. One that a spreadsheet has rounded, as in 2.03E+11, is refused."""
        cells = self.text(column)
        if "E+" not in cells.joined:
            return cells
        for cell in cells.distinct:
            if _ROUNDED_ID.fullmatch(cell):
                fault = "a rounded number; store ids as text"
                raise self.error(cells.index(cell), f"{column} {cell!r} is {fault}")
        return cells

    def distinct_ids(self, column: str) -> Column:
        """Like `ids`, but two spellings that may be one id, such as A1 and a1, are refused."""
        self.refuse_lookalikes(column)
        return self.ids(column)

    def refuse_lookalikes(self, *columns: str) -> None:
        """Refuse ids that differ only by a likely slip. All are named in the one message."""
        doubts = []
        for column in columns:
            ids = self.ids(column)
            if pairs := ids.lookalikes():
                first_row = dict(zip(reversed(ids), reversed(self.row_numbers), strict=True))
                doubts += [
                    f"row {first_row[later]}: {column} {later!r} differs from {earlier!r}"
                    for earlier, later in pairs
                ]
        if doubts:
            raise InputError(
                f"{self.source}, {first_few(doubts, '; ', 100)} only in case or spaces, or in a "
                f"final . or .0. {HOW_TO_SETTLE_LOOKALIKES}"
            )

    def names(self, column: str) -> list[str]:
        """A column of ids, each of which must be there once."""
        first_row: dict[str, int] = {}
        for index, name in enumerate(self.ids(column)):
            if name in first_row:
                raise self.error(index, f"{column} {name!r} is already in row {first_row[name]}")
            first_row[name] = self.row_numbers[index]
        return list(first_row)

    def look_up(self, column: str, known: Mapping[str, int], any_case: bool = False) -> np.ndarray:
        """The number that `known` has for each cell. With `any_case`, its keys are lower case."""
        cells = self.text(column)
        found = []
        for name in cells.distinct:
            key = name.casefold() if any_case else name
            if key not in known:
                cause = f"unknown {column} {name!r}; {suggestion(key, known)}"
                raise self.error(cells.index(name), cause)
            found.append(known[key])
        return np.array(found, np.int64)[cells.codes]

    def numbers(
        self, column: str, low: float = -1e15, high: float = 1e15, default: float | None = None
    ) -> np.ndarray:
        """A column of numbers in [low, high]; `default` fills empty cells or a missing column."""
        blank = [""] * len(self)
        cells = Column.of(self.text(column) if default is None else self.columns.get(column, blank))
        distinct = np.full(len(cells.distinct), default, np.float64)
        is_filled = np.fromiter(map(bool, cells.distinct), bool)
        distinct[is_filled] = self._values(column, cells, is_small=max(-low, high) < 1000)
        values = distinct[cells.codes]
        out_of_range = is_filled[cells.codes] & ((values < low) | (values > high))
        if out_of_range.any():
            row = out_of_range.argmax()
            below = "negative" if low == 0 else f"below {low:g}"
            fault = below if values[row] < low else f"above {high:g}"
            raise self.error(row, f"{column} {cells[row]} is {fault}")
        self._refuse_totals(values)
        return values

    def whole_numbers(
        self, column: str, default: float | None = None, high: float = 1e15
    ) -> np.ndarray:
        """A column of counts. Here 1,200 and 1.200 both mean twelve hundred."""
        written = self.columns.get(column, [""] * len(self))
        cells = [re.sub("[.,]", "", c) if _GROUPED.fullmatch(c) else c for c in written]
        values = replace(self, columns=self.columns | {column: cells}).numbers(
            column, 0, high, default
        )
        if (broken := values > np.floor(values)).any():
            raise self.error(
                broken.argmax(), f"{column} {cells[broken.argmax()]} is not a whole number"
            )
        return values

    def rows(self, indices: Sequence[int]) -> "Table":
        """The table with only the rows at these indices."""
        columns = {name: [cells[i] for i in indices] for name, cells in self.columns.items()}
        return replace(self, row_numbers=[self.row_numbers[i] for i in indices], columns=columns)

    def _values(self, column: str, cells: Column, is_small: bool) -> np.ndarray:
        """The value of each distinct filled cell.

        The cells of a column show together which mark is the decimal one. `is_small` says that all
        values are under 1,000, so that no mark can separate thousands.
        """
        filled = list(filter(None, cells.distinct))
        plain = plain_numbers(filled)
        if plain is not None and np.isfinite(plain).all():
            is_proved = any(len(readings(cell)) == 1 for cell in filled if "." in cell)
            if is_proved or "." not in cells.joined:
                return plain
        found = {cell: readings(cell) for cell in filled}
        if is_small:
            found = {cell: _as_decimal(cell, values) for cell, values in found.items()}
        marks = decimal_marks(found.values())
        values = []
        for cell in filled:
            if not marks and len(set(found[cell].values())) > 1:
                marks = self._marks_elsewhere
            try:
                values.append(number(cell, found[cell], marks, self.point_is_decimal))
            except ValueError as error:
                raise self.error(cells.index(cell), f"{column} {error}") from None
        return np.array(values)

    def _refuse_totals(self, values: np.ndarray) -> None:
        """Refuse a last row called Total, but only if it sums the others: it may be a name."""
        named = len(self) > 2 and any(c[-1].casefold() in TOTALS for c in self.columns.values())
        if named and values[-1] and np.isclose(values[-1], values[:-1].sum(), rtol=0.005):
            raise self.error(-1, "delete the row of totals")

    @cached_property
    def _marks_elsewhere(self) -> set[str]:
        """The decimal marks proved by the columns that hold nothing but numbers."""
        columns = (
            [readings(cell) for cell in set(cells) - {""}] for cells in self.columns.values()
        )
        return decimal_marks(cell for column in columns if all(column) for cell in column)
