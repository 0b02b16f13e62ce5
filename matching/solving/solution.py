"""What solving a matrix and solving a fleet share."""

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


class Method(NamedTuple):
    name: str
    solver: Solver
    max_cells: int = MAX_CELLS

    @property
    def takes_lists(self) -> bool:
        """The default method has a form that needs no matrix."""
        return self.name == "jvc"

    def check_size(self, rows: int, columns: int) -> None:
        if rows * columns > self.max_cells:
            raise InputError(
                f"{rows:,} x {columns:,} costs are over {self.name}'s limit of {self.max_cells:,}"
            )

    def refuse(self, faults: list[str]) -> None:
        """Given what an independent check has found wrong with a plan."""
        if faults:
            raise NoResultError(f"{self.name} found no feasible plan: {'; '.join(faults[:5])}")


@dataclass(frozen=True)
class Solution:
    pairs: list[tuple[int, int]]
    cost: float
    figures: dict[str, Any]
    columns: list[str]  # of `lines`, which say who goes where and why others do not
    lines: list[Line]
    sentence: str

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
