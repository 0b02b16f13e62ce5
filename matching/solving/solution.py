"""The result of solving a user's problem, and the solver that was asked for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from data import InputError, NoResultError
from data.tables.cells import MAX_CELLS
from data.tables.export import as_frame
from matching.costs import UNASSIGNED
from matching.instances import Integers
from matching.solvers import Solver

if TYPE_CHECKING:
    import pandas as pd

Line = dict[str, Any]
"""One line of a plan's table, by column name. It leaves out the cells that are empty."""


class NamedSolver(NamedTuple):
    """A solver, with the name that messages call it by and the largest matrix that it takes."""

    name: str
    solver: Solver
    max_cells: int = MAX_CELLS

    @property
    def has_sparse_form(self) -> bool:
        """Whether it can work from a list of pairs, with no matrix. Only the default can."""
        return self.name == "jvc"

    def check_size(self, rows: int, columns: int) -> None:
        if rows * columns > self.max_cells:
            raise InputError(
                f"{rows:,} x {columns:,} costs are over {self.name}'s limit of {self.max_cells:,}"
            )

    def raise_if_faulty(self, faults: list[str]) -> None:
        """Refuse a plan in which the independent check has found any faults."""
        if faults:
            raise NoResultError(f"{self.name} found no feasible plan: {'; '.join(faults[:5])}")


@dataclass(frozen=True)
class Solution:
    """A plan that has passed its check, in the forms that users ask for."""

    pairs: list[tuple[int, int]]  # each is a row and its column
    cost: float
    figures: dict[str, Any]  # further keys for `summary`
    columns: list[str]  # the names of the table's columns, in order
    lines: list[Line]  # who goes where, and why the others do not
    sentence: str  # the result in words

    def summary(self) -> dict[str, Any]:
        return {"pairs": self.pairs, "cost": self.cost, **self.figures, "plan": self.lines}

    def table(self) -> dict[str, list[Any]]:
        return {column: [line.get(column) for line in self.lines] for column in self.columns}

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(self.table())

    def verdict(self) -> str:
        return self.sentence


def pairs_of(column_of: Integers) -> list[tuple[int, int]]:
    return [(row, column) for row, column in enumerate(column_of.tolist()) if column != UNASSIGNED]
