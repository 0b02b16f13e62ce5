"""Run policies on the same instances and draws, and measure them against tuned mch."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.console import progress
from pipelines.statistics import Paired, interval, paired
from pipelines.terminal.catalogue import BASELINE, REFERENCE, Entrant
from sim.terminal.metrics import OUTCOME
from sim.terminal.model import Instances
from sim.terminal.problem import Problem

METRICS: tuple[str, ...] = OUTCOME.names or ()
PARTS = 4  # for each worker, so that none waits long for another
LARGEST_PART = 100  # instances
Entrants = Mapping[str, Sequence[Entrant]]  # a learner enters one policy for each training seed


@dataclass(frozen=True)
class Comparison:
    problem: Problem
    outcomes: dict[str, np.ndarray]  # (training seed, instance) of OUTCOME
    seconds: dict[str, float]  # to dispatch one instance

    @property
    def instances(self) -> int:
        return self.outcomes[BASELINE].shape[1]

    def values(self, name: str, metric: str = "crane_idle_s") -> np.ndarray:
        """By instance, averaged over training seeds."""
        return self.outcomes[name][metric].mean(axis=0)

    def against(self, name: str, other: str = BASELINE, metric: str = "crane_idle_s") -> Paired:
        return paired(self.values(name, metric), self.values(other, metric))

    def saved_by_seed_pct(self, name: str) -> list[float]:
        baseline_s = max(self.values(BASELINE).mean(), 1e-9)
        return (100 - 100 * self.outcomes[name]["crane_idle_s"].mean(axis=1) / baseline_s).tolist()

    def ranking(self) -> list[str]:
        return sorted(self.outcomes, key=lambda name: self.values(name).mean())

    def best(self) -> str:
        """The least idle time among the policies whose makespan is no longer than mch's."""
        limit_s = self.values(BASELINE, "makespan_s").mean()
        online = (name for name in self.ranking() if name != REFERENCE)
        return next(n for n in online if self.values(n, "makespan_s").mean() <= limit_s)

    def summary(self) -> dict[str, Any]:
        results = [self._result(name) for name in self.ranking()]
        return {"dataset": self.problem.name, "instances": self.instances, "results": results}

    def columns(self) -> dict[str, np.ndarray]:
        """One row for each policy, training seed and instance."""
        parts = self.outcomes.values()
        seed, instance = np.concatenate([np.indices(o.shape).reshape(2, -1) for o in parts], axis=1)
        return {
            "policy": np.repeat(list(self.outcomes), [outcomes.size for outcomes in parts]),
            "training_seed": seed,
            "instance": instance,
            **{metric: np.concatenate([o[metric].ravel() for o in parts]) for metric in METRICS},
        }

    def _result(self, name: str) -> dict[str, Any]:
        idle, makespan = self.against(name), self.against(name, metric="makespan_s")
        return {
            "policy": name,
            "usable_online": name != REFERENCE,
            **{metric: float(self.values(name, metric).mean()) for metric in METRICS},
            "crane_idle_interval_s": asdict(interval(self.values(name))),
            "idle_saved_pct": asdict(idle.gain_pct),
            "idle_saved_by_seed_pct": self.saved_by_seed_pct(name),
            "p_value": idle.p_value,
            "makespan_saved_pct": asdict(makespan.gain_pct),
            "ms_per_instance": 1000 * self.seconds[name],
        }


def compare(
    problem: Problem,
    entrants: Entrants,
    instances: Instances,
    pool: Pool,
    snapshot: Snapshot | None = None,
) -> Comparison:
    policies = [policy for each in entrants.values() for policy in each]
    stream = (snapshot or Snapshot()).results(partial(_parts_left, policies, instances, pool))
    parts: list[list[Any]] = [[] for _ in policies]
    with progress(f"Evaluating on {problem.name}", len(policies) * instances.size) as update:
        for number, end, *part in stream:
            parts[number].append(part)
            update(number * instances.size + end)
    outcomes, seconds, unread = {}, {}, iter(parts)
    for name, each in entrants.items():
        runs = list(islice(unread, len(each)))
        outcomes[name] = np.stack([np.concatenate([o for o, _ in run]) for run in runs])
        seconds[name] = float(np.median([s for run in runs for _, s in run]))
    return Comparison(problem, outcomes, seconds)


def _parts_left(
    policies: Sequence[Entrant], instances: Instances, pool: Pool, done: list[Any]
) -> Iterator[Any]:
    """Each part's policy number, its last instance, its outcomes and its seconds for each."""
    number, first = done[-1][:2] if done else (0, 0)
    for policy in policies[number:]:
        left = instances.size - first
        count = max(min(left, PARTS * max(1, pool.workers)), -(-left // LARGEST_PART))
        spans = list(pairwise(np.linspace(first, instances.size, count + 1).astype(int).tolist()))
        results = pool.stream(_timed_run, (instances.part(slice(*span)) for span in spans), policy)
        yield from ((number, end, *result) for (_, end), result in zip(spans, results, strict=True))
        number, first = number + 1, 0


def _timed_run(instances: Instances, policy: Entrant) -> tuple[np.ndarray, float]:
    """The median over parts then leaves out the one that had to load its kernels."""
    started_s = time.perf_counter()
    return policy.run(instances), (time.perf_counter() - started_s) / instances.size
