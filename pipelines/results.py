"""The one table that every comparison gives, and that statistics, ranks and charts read."""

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
SAME_AS = "same_as"  # an optional column: the first instance that was the same as this row's


@dataclass(frozen=True, eq=False)
class Results:
    """A row for each method, seed and instance, with `COLUMNS` and the problem's own measures.

    A cost is NaN where it would flatter, as that of a plan which leaves work undone does.
    """

    columns: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, **columns: Any) -> Self:
        """A single value fills its column. A column may also hold an array for each row."""
        arrays = {name: np.atleast_1d(columns[name]) for name in (*COLUMNS, *columns)}
        [rows] = np.broadcast_shapes(*(each.shape[:1] for each in arrays.values()))
        return cls(
            {n: np.broadcast_to(each, (rows, *each.shape[1:])) for n, each in arrays.items()}
        )

    @classmethod
    def joined(cls, parts: Iterable["Results"]) -> Self:
        tables = [part.columns for part in parts] or [dict.fromkeys(COLUMNS, np.empty(0))]
        return cls({name: np.concatenate([each[name] for each in tables]) for name in tables[0]})

    def __len__(self) -> int:
        return len(self["method"])

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    def by(self, column: str) -> dict[Any, Self]:
        """The rows with each value of a column, in the order in which those first appear."""
        chosen = {value: self[column] == value for value in dict.fromkeys(self[column].tolist())}
        return {
            value: type(self)({name: cells[rows] for name, cells in self.columns.items()})
            for value, rows in chosen.items()
        }

    @cached_property
    def methods(self) -> dict[str, Self]:
        return self.by("method")

    @cached_property
    def unit(self) -> str:
        """The column that tells independent samples apart. On a single instance, seeds do."""
        return "instance" if len(np.unique(self["instance"])) > 1 else "seed"

    def means(self, measure: str, by: str) -> tuple[np.ndarray, np.ndarray]:
        """The sorted values of the column `by`, and the measure's mean for each."""
        labels, groups = np.unique(self[by], return_inverse=True)
        return labels, np.bincount(groups, self[measure]) / np.bincount(groups)

    def values(self, method: str, measure: str = "cost") -> np.ndarray:
        """One for each sample. Those of a learner's several training seeds are averaged."""
        return self.methods[method].means(measure, self.unit)[1]

    def mean(self, method: str, measure: str = "cost") -> float:
        return float(self.values(method, measure).mean())

    def seconds(self, method: str) -> float:
        """For one instance. The median leaves out the first, which had to load kernels."""
        return float(np.median(self.methods[method]["seconds"]))

    def against(self, method: str, other: str, measure: str = "cost") -> Difference:
        values, baseline = self.values(method, measure), self.values(other, measure)
        return paired(values, baseline, self.groups(method))

    def interval(self, method: str, measure: str = "cost") -> Interval:
        return interval(self.values(method, measure), self.groups(method))

    def groups(self, method: str) -> np.ndarray | None:
        """For each of `values`, a label that repeats of one instance share; None if unknown."""
        return self.values(method, SAME_AS) if SAME_AS in self.columns else None

    @property
    def distinct(self) -> int:
        """The number of instances that really differ."""
        return len(np.unique(self[SAME_AS if SAME_AS in self.columns else "instance"]))

    def standing(self, method: str, measure: str = "cost") -> tuple[float, float]:
        """The share of rows with no value, and then the mean of the others. Less is better."""
        cells = self.methods[method][measure]
        known = cells[~np.isnan(cells)]
        return 1 - len(known) / len(cells), float(known.mean()) if len(known) else 0.0

    def ranking(self, measure: str = "cost") -> list[str]:
        return sorted(self.methods, key=lambda method: self.standing(method, measure))

    @property
    def table(self) -> dict[str, np.ndarray]:
        """The columns that a file can hold, which are those with one value for each row."""
        return {name: cells for name, cells in self.columns.items() if cells.ndim == 1}

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(self.table)
