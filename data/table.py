"""A user's table, once it is read: names, references and numbers, each checked."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from data.cells import TOTALS
from data.errors import InputError, suggestion
from data.numerals import decimal_marks, number, readings

_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.(?!000)\d{3})+")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d")


@dataclass(frozen=True)
class Table:
    """Named columns of text. Its methods give them a meaning, or say which cell has none."""

    path: Path
    row_numbers: list[int]
    columns: dict[str, list[str]]
    point_is_decimal: bool = True
    others: dict[str, str] = field(default_factory=dict)  # a cell of each column that is not read
    titles: dict[str, str] = field(default_factory=dict)  # the file's own, for each of `columns`
    cells_under: Callable[[str], list[str]] = lambda _: []  # any title, in the file's every row
    # Each column that is not read, with its title, in the file's every row.
    unread: Callable[[], list[tuple[str, list[str]]]] = list

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def error(self, index: SupportsIndex, cause: str) -> InputError:
        return InputError(f"{self.path}, row {self.row_numbers[index]}: {cause}")

    def check_size(self, limit: int, what: str) -> None:
        if len(self) > limit:
            raise InputError(f"{self.path}: {len(self):,} {what} is over the limit of {limit:,}")

    def text(self, column: str) -> list[str]:
        cells = self.columns[column]
        if "" in cells:
            raise self.error(cells.index(""), f"{column} is empty")
        return cells

    def ids(self, column: str) -> list[str]:
        """Text that tells things apart, unless a spreadsheet has spoilt it."""
        cells = self.text(column)
        for cell in dict.fromkeys(cells):
            if _ROUNDED_ID.fullmatch(cell):
                fault = "a rounded number; store ids as text"
                raise self.error(cells.index(cell), f"{column} {cell!r} is {fault}")
        return cells

    def names(self, column: str) -> list[str]:
        """A column of ids, each of which must be there once."""
        first_row: dict[str, int] = {}
        for index, name in enumerate(self.ids(column)):
            if name in first_row:
                raise self.error(index, f"{column} {name!r} is already in row {first_row[name]}")
            first_row[name] = self.row_numbers[index]
        return list(first_row)

    def look_up(self, column: str, known: Mapping[str, int], any_case: bool = False) -> np.ndarray:
        """A column of references to `known` names."""
        found = np.empty(len(self), np.int64)
        for index, name in enumerate(self.text(column)):
            if (key := name.casefold() if any_case else name) not in known:
                raise self.error(index, f"unknown {column} {name!r}; {suggestion(key, known)}")
            found[index] = known[key]
        return found

    def numbers(
        self, column: str, low: float = -1e15, high: float = 1e15, default: float | None = None
    ) -> np.ndarray:
        """A column of numbers in [low, high]; `default` fills empty cells or a missing column."""
        blank = [""] * len(self)
        cells = self.text(column) if default is None else self.columns.get(column, blank)
        found = {cell: readings(cell) for cell in set(cells)}
        if max(-low, high) < 1000:  # as degrees are, so no mark can group thousands
            found = {c: {m: v for m, v in f.items() if m in c} or f for c, f in found.items()}
        marks = decimal_marks(found.values())
        values = np.full(len(self), default, np.float64)
        for index, cell in enumerate(cells):
            if not cell:
                continue
            if not marks and len(set(found[cell].values())) > 1:
                marks = self._marks_elsewhere
            try:
                values[index] = number(cell, found[cell], marks, self.point_is_decimal)
            except ValueError as error:
                raise self.error(index, f"{column} {error}") from None
            if values[index] < low:
                fault = "negative" if low == 0 else f"below {low:g}"
                raise self.error(index, f"{column} {cell} is {fault}")
            if values[index] > high:
                raise self.error(index, f"{column} {cell} is above {high:g}")
        self._refuse_totals(values)
        return values

    def whole_numbers(
        self, column: str, default: float | None = None, high: float = 1e15
    ) -> np.ndarray:
        """Counts, in which 1,200 and 1.200 can only mean one thing."""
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
        columns = {name: [cells[i] for i in indices] for name, cells in self.columns.items()}
        return replace(self, row_numbers=[self.row_numbers[i] for i in indices], columns=columns)

    def _refuse_totals(self, values: np.ndarray) -> None:
        """The name alone proves nothing: a fuel station may be called Total."""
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
