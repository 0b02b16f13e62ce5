"""When each vessel finishes."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pipelines.report import Table
from pipelines.statistics import Interval, prediction_interval
from sim.terminal import Problem


def shown(problem: Problem, time_s: float) -> str:
    """A time for a person to read: on the clock, or as hours and minutes into the shift."""
    if problem.clock:
        return problem.clock.shown(time_s)
    hours, minutes = divmod(round(time_s / 60), 60)
    return f"{hours} h {minutes:02} min"


@dataclass(frozen=True)
class Finish:
    """One vessel's finishing time in each draw."""

    problem: Problem
    name: str
    draws_s: np.ndarray  # the first is the schedule's
    deadline_s: float = np.inf

    @property
    def range_s(self) -> Interval | None:
        """The prediction interval, in which 95% of shifts finish. None for a single draw."""
        if len(self.draws_s) == 1:
            return None
        found = prediction_interval(self.draws_s)
        return Interval(found.mean, max(0.0, found.low), found.high)

    @property
    def on_time(self) -> int:
        return int((self.draws_s <= self.deadline_s).sum())

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {"finish_s": float(self.draws_s[0])}
        if clock := self.problem.clock:
            summary["finish"] = clock.stamp(self.draws_s[0])
        if self.range_s:
            summary["range_s"] = asdict(self.range_s)
        if self.deadline_s < np.inf:
            summary["deadline_s"] = float(self.deadline_s)
            summary["on_time_pct"] = 100 * self.on_time / len(self.draws_s)
        return summary

    def sentence(self) -> str:
        text = f"{self.name} finishes {'at' if self.problem.clock else 'after'} {self._likely}"
        if self.range_s:
            text += f" ({self._range})"
        if self.deadline_s < np.inf:
            text += f", {self._margin} its deadline"
        return f"{text}."

    def row(self) -> list[str]:
        cells = [self.name, self._likely, self._range, shown(self.problem, self.draws_s[0])]
        if self.deadline_s == np.inf:
            return [*cells, "", ""]
        return [
            *cells,
            shown(self.problem, self.deadline_s),
            f"{self.on_time} of {len(self.draws_s)}",
        ]

    @property
    def _likely(self) -> str:
        return shown(self.problem, self.draws_s.mean())

    @property
    def _range(self) -> str:
        found = self.range_s
        if not found:
            return ""
        return f"{shown(self.problem, found.low)} to {shown(self.problem, found.high)}"

    @property
    def _margin(self) -> str:
        late_s = self.draws_s.mean() - self.deadline_s
        return f"{abs(late_s) / 60:,.0f} min {'after' if late_s > 0 else 'before'}"


def finish_table(finishes: list[Finish]) -> Table:
    """A row for each vessel, without the columns that would be empty."""
    titles = (
        "vessel",
        "expected finish",
        "95% range",
        "in this schedule",
        "deadline",
        "draws on time",
    )
    rows = [finish.row() for finish in finishes]
    filled = [index for index, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    draws = len(finishes[0].draws_s)
    basis = f"The range, from {draws} draws, covers chance in drawn times and outside trucks."
    return Table(
        "When each vessel finishes",
        [titles[index] for index in filled],
        [[row[index] for index in filled] for row in rows],
        "A vessel finishes with its last quay lift. "
        + (basis if draws > 1 else "The shift was played once, so there is no range."),
    )
