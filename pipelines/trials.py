"""The one loop that compares methods, with progress and resume."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import partial
from typing import Any

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.console import progress
from pipelines.results import Results


class Trials(ABC):
    """A problem's methods on one data set, as a series of records that a snapshot can hold."""

    dataset: str

    @property
    @abstractmethod
    def size(self) -> int:
        """The rows of the whole table."""

    @abstractmethod
    def run(self, pool: Pool, done: list[Any]) -> Iterable[Any]:
        """The records that follow those that are done. An independent check gives their figures."""

    @abstractmethod
    def rows(self, number: int, record: Any) -> Results | None:
        """Those of one record, or None if its method could not run."""


def compare(trials: Trials, pool: Pool, snapshot: Snapshot | None = None) -> Results:
    records = (snapshot or Snapshot()).results(partial(trials.run, pool))
    parts, done = [], 0
    with progress(f"Evaluating on {trials.dataset}", trials.size) as update:
        for number, record in enumerate(records):
            if part := trials.rows(number, record):
                parts.append(part)
                update(done := done + len(part))
    return Results.joined(parts)
