"""Policies on the same instances and draws."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from cluster import Pool
from pipelines.results import Results
from pipelines.trials import Trials
from rl.selection import timed_run
from sim.decisions import Instances
from sim.decisions.problem import Objective, Runnable

PARTS = 4  # for each worker, so that none waits long for another
LARGEST_PART = 100  # instances

Entrants = Mapping[str, Sequence[Runnable]]  # a learner enters one policy for each training seed


@dataclass(frozen=True)
class PolicyTrials(Trials):
    """A record has a policy's number, the end of its instances, outcomes, and seconds each."""

    dataset: str
    entrants: Entrants
    instances: Instances

    @property
    def size(self) -> int:
        return len(self._entries) * self.instances.size

    @property
    def _entries(self) -> list[tuple[str, int]]:
        return [(name, seed) for name, each in self.entrants.items() for seed in range(len(each))]

    def run(self, pool: Pool, done: list[Any]) -> Iterator[Any]:
        (current, first), size = done[-1][:2] if done else (0, 0), self.instances.size
        for number, (name, seed) in enumerate(self._entries[current:], current):
            left = size - first
            count = max(min(left, PARTS * max(1, pool.workers)), -(-left // LARGEST_PART))
            spans = list(pairwise(np.linspace(first, size, count + 1).astype(int).tolist()))
            parts = (self.instances.part(slice(*span)) for span in spans)
            played = pool.stream(timed_run, parts, self.entrants[name][seed])
            yield from ((number, end, *each) for (_, end), each in zip(spans, played, strict=True))
            first = 0

    def rows(self, number: int, record: Any) -> Results:
        entry, end, outcomes, seconds = record
        method, seed = self._entries[entry]
        measures = {name: outcomes[name] for name in outcomes.dtype.names}
        return Results.of(
            dataset=self.dataset,
            method=method,
            seed=seed,
            instance=np.arange(end - len(outcomes), end),
            feasible=True,  # only open candidates can be picked
            seconds=seconds,
            **measures | {"cost": measures[self.instances.OBJECTIVE.cost.field]},
        )


def best_of(results: Results, objective: Objective, among: Sequence[str]) -> str:
    """The cheapest of those that do no worse on the guard than the first, which is the baseline.

    A tie with any but the baseline goes to the later, since trained policies come last.
    """
    if guard := objective.guard:
        limit = results.mean(among[0], guard.field)
        among = [name for name in among if results.mean(name, guard.field) <= limit]
    return min([among[0], *among[:0:-1]], key=results.mean)
