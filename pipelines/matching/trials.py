"""Runs the methods side by side on the test split."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cluster import Pool
from matching import CostMatrices, Outcomes, Solver, is_short
from matching.benchmark import Benchmark
from matching.methods import network_of, solver
from matching.solvers.programmes import SolverUnavailableError
from pipelines.console import log
from pipelines.results import Results
from pipelines.trials import Trials

TIMED_ALONE, TIMED_ALONE_S = 200, 1.0


@dataclass(frozen=True)
class MatchingTrials(Trials):
    """Every method gets the same instances and one thread."""

    dataset = "matching"

    test: Benchmark
    methods: Sequence[str]
    models: Mapping[str, Path] = field(default_factory=dict)  # files by network
    left_out: dict[str, str] = field(default_factory=dict)  # methods that cannot run, and why

    @property
    def size(self) -> int:
        return len(self.methods) * len(self.test.matrices)

    def solver(self, method: str) -> Solver:
        return solver(method, self.models.get(network_of(method) or ""))

    def run(self, pool: Pool, done: list[Any]) -> Iterator[Any]:
        solvers = list(map(self.solver, self.methods[len(done) :]))
        with ExitStack() as stack:
            if any(map(network_of, self.methods)):
                from rl.trainer import one_thread

                stack.enter_context(one_thread())
            for solve in solvers:
                try:
                    trial, alone_us = self.test.run(solve), _alone_us(solve, self.test.matrices)
                except SolverUnavailableError as error:
                    if len(self.methods) == 1:
                        raise
                    yield str(error)
                else:
                    yield vars(trial.outcomes), trial.us_per_instance, alone_us

    def rows(self, number: int, record: Any) -> Results | None:
        if isinstance(record, str):
            self.left_out[self.methods[number]] = record
            log.warning("Left out of the comparison: %s", record)
            return None
        (measured, us_per_instance, alone_us), optimum = record, self.test.optimum
        outcomes, count = Outcomes(**measured), len(optimum.cost)
        return Results.of(
            dataset=self.dataset,
            method=self.methods[number],
            seed=0,
            instance=np.arange(count),
            cost=np.where(is_short(outcomes, optimum), np.nan, outcomes.cost),
            feasible=outcomes.feasible,
            seconds=us_per_instance / 1e6,
            seconds_alone=np.pad(
                alone_us / 1e6, (0, count - len(alone_us)), constant_values=np.nan
            ),
            optimal_cost=optimum.cost,
            empty_km=outcomes.empty_km,
            optimal_empty_km=optimum.empty_km,
            served=outcomes.served,
            charging=outcomes.charging,
            vehicles=self.test.instances.vehicle_count,
        )


def _alone_us(solve: Solver, matrices: CostMatrices) -> np.ndarray:
    """One instance at a time, as a live system would ask, for as many as there is time for."""
    times_s: list[float] = []
    for index in range(min(len(matrices), TIMED_ALONE)):
        one, started_s = matrices[index : index + 1], time.perf_counter()
        solve(one)
        times_s.append(time.perf_counter() - started_s)
        if sum(times_s) > TIMED_ALONE_S:
            break
    return 1e6 * np.array(times_s)
