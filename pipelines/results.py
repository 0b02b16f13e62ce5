"""The table of results that every evaluation gives, and that statistics and reports read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from data.tables.export import as_frame
from pipelines.statistics import Difference, Interval, interval, paired

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("dataset", "method", "seed", "instance", "cost", "feasible", "seconds")
# An optional column, for a simulator that may draw one instance twice. It has the number of the
# first instance that was identical to this row's.
SAME_AS = "same_as"


@dataclass(frozen=True, eq=False)
class Results:
    """A row for each method, seed and instance, with `COLUMNS` and the problem's own measures.

    A cost is NaN where the true figure would flatter the method. For example, a plan that leaves
    work undone looks cheap.

    Statistics are taken over samples. A sample is an instance, with the rows of its seeds averaged.
    If there is only one instance, each seed is a sample instead.
    """

    columns: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, **columns: object) -> Self:
        """A table from its columns, which must include `COLUMNS`.

        A single value is repeated in every row. A column may also hold an array for each row.
        """
        arrays = {name: np.atleast_1d(np.asarray(columns[name])) for name in (*COLUMNS, *columns)}
        [row_count] = np.broadcast_shapes(*(array.shape[:1] for array in arrays.values()))
        filled = {
            name: np.broadcast_to(array, (row_count, *array.shape[1:]))
            for name, array in arrays.items()
        }
        return cls(filled)

    @classmethod
    def joined(cls, parts: Iterable["Results"]) -> Self:
        """The rows of several tables with the same columns, one after another."""
        tables = [part.columns for part in parts]
        if not tables:
            return cls({name: np.empty(0) for name in COLUMNS})
        return cls({name: np.concatenate([each[name] for each in tables]) for name in tables[0]})

    def __len__(self) -> int:
        return len(self["method"])

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    def where(self, is_kept: np.ndarray) -> Self:
        """The rows for which `is_kept` is true."""
        return type(self)({name: cells[is_kept] for name, cells in self.columns.items()})

    def by(self, column: str) -> dict[Any, Self]:
        """The rows grouped by their value in a column, in the order in which the values appear."""
        values = dict.fromkeys(self[column].tolist())
        return {value: self.where(self[column] == value) for value in values}

    @cached_property
    def methods(self) -> dict[str, Self]:
        """The rows of each method."""
        return self.by("method")

    @cached_property
    def unit(self) -> str:
        """The column that tells samples apart: `instance`, or `seed` if there is one instance."""
        return "instance" if len(np.unique(self["instance"])) > 1 else "seed"

    def means(self, measure: str, by: str) -> tuple[np.ndarray, np.ndarray]:
        """The sorted values of the column `by`, and the measure's mean for each."""
        labels, groups = np.unique(self[by], return_inverse=True)
        return labels, np.bincount(groups, weights=self[measure]) / np.bincount(groups)

    def values(self, method: str, measure: str = "cost") -> np.ndarray:
        """The method's value of the measure on each sample."""
        _, values = self.methods[method].means(measure, by=self.unit)
        return values

    def mean(self, method: str, measure: str = "cost") -> float:
        return float(self.values(method, measure).mean())

    def seconds(self, method: str) -> float:
        """The median time for one instance. A mean would include the loading of kernels."""
        return float(np.median(self.methods[method]["seconds"]))

    def against(self, method: str, other: str, measure: str = "cost") -> Difference:
        """How much lower the method's measure is than the other's, on the same samples."""
        baseline = self.values(other, measure)
        return paired(self.values(method, measure), baseline, self.groups(method))

    def interval(self, method: str, measure: str = "cost") -> Interval:
        return interval(self.values(method, measure), self.groups(method))

    def groups(self, method: str) -> np.ndarray | None:
        """A label for each sample, equal for repeats of one instance. None if that is unknown."""
        return self.values(method, SAME_AS) if SAME_AS in self.columns else None

    @property
    def distinct(self) -> int:
        """The number of instances that really differ."""
        return len(np.unique(self[SAME_AS if SAME_AS in self.columns else "instance"]))

    def standing(self, method: str, measure: str = "cost") -> tuple[float, float]:
        """The key that ranks methods: the share of rows with no value, then the mean of the rest.

        So a method that often fails cannot win with a low mean on the instances that it solved.
        """
        cells = self.methods[method][measure]
        known = cells[~np.isnan(cells)]
        missing_share = 1 - len(known) / len(cells)
        mean = float(known.mean()) if len(known) else 0.0
        return missing_share, mean

    def ranking(self, measure: str = "cost") -> list[str]:
        """The methods, best first."""
        return sorted(self.methods, key=lambda method: self.standing(method, measure))

    @property
    def table(self) -> dict[str, np.ndarray]:
        """The columns that a file can hold, which are those with one value for each row."""
        return {name: cells for name, cells in self.columns.items() if cells.ndim == 1}

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(self.table)
