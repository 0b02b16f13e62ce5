"""Matching methods on the same instances, each with one thread."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from matching import CostMatrices, Dataset, Outcomes, Solver, is_short
from matching.benchmark import Benchmark
from matching.methods import network_of, solver
from matching.solvers.programmes import SolverUnavailableError
from pipelines.matching.evaluation import Evaluation
from pipelines.results import Results
from pipelines.study.experiment import Batch, Columns, Experiment, MethodUnavailableError, Split
from pipelines.study.training import Trained
from rl.record import PolicyFile

VALIDATION_INSTANCES = 200  # on which a method is chosen
TIMED_ALONE, TIMED_ALONE_S = 200, 1.0  # instances, and the time for them


class Matcher(NamedTuple):
    """A method with the file of its network, which a worker may lack."""

    name: str
    model: PolicyFile | None = None

    def solver(self) -> Solver:
        if self.model is None:
            return solver(self.name)
        with self.model.on_disk() as path:
            return solver(self.name, path)


class Problems(NamedTuple):
    benchmark: Benchmark
    is_timed_alone: bool


class MatchingExperiment(Experiment[Matcher, Problems]):
    name = "matching"

    def __init__(self, dataset: Dataset, names: Sequence[str], models: Mapping[str, Path]) -> None:
        """`models` has the file of each network that does not have its shipped weights."""
        self.dataset, self._names, self.models = dataset, names, models

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[Matcher]]:
        files = {network: PolicyFile.read(path) for network, path in self.models.items()}
        return {name: [Matcher(name, files.get(network_of(name) or ""))] for name in self._names}

    def batches(self, split: Split, parts: int) -> list[Batch[Problems]]:
        """There is only one, since a method's time is measured on all instances at once."""
        benchmark = self.dataset.benchmark(split, None if split == "test" else VALIDATION_INSTANCES)
        return [Batch(range(len(benchmark.matrices)), Problems(benchmark, split == "test"))]

    def play(self, method: Matcher, instances: Problems) -> Columns:
        solve, benchmark = method.solver(), instances.benchmark
        with ExitStack() as stack:
            if network_of(method.name):
                from rl.trainer import one_thread

                stack.enter_context(one_thread())
            try:
                run = benchmark.run(solve)
                alone_s = _alone_s(solve, benchmark.matrices) if instances.is_timed_alone else []
            except SolverUnavailableError as error:
                raise MethodUnavailableError(str(error)) from None
        return columns_of(benchmark, run.outcomes, run.us_per_instance / 1e6, alone_s)

    def ranking(self, results: Results) -> list[str]:
        return list(Evaluation(results).results)


def columns_of(
    benchmark: Benchmark, outcomes: Outcomes, seconds: float, alone_s: Sequence[float]
) -> Columns:
    """A plan that does less than the optimum has no cost, since that would flatter it."""
    optimum, untimed = benchmark.optimum, [np.nan] * (len(outcomes.cost) - len(alone_s))
    return {
        "cost": np.where(is_short(outcomes, optimum), np.nan, outcomes.cost),
        "feasible": outcomes.feasible,
        "seconds": seconds,
        "seconds_alone": [*alone_s, *untimed],
        "optimal_cost": optimum.cost,
        "empty_km": outcomes.empty_km,
        "optimal_empty_km": optimum.empty_km,
        "served": outcomes.served,
        "charging": outcomes.charging,
        "vehicles": benchmark.instances.vehicle_count,
    }


def _alone_s(solve: Solver, matrices: CostMatrices) -> list[float]:
    """One instance at a time, as a live system would ask, for as many as there is time for."""
    times_s: list[float] = []
    for index in range(min(len(matrices), TIMED_ALONE)):
        one = matrices[index : index + 1]
        started_s = time.perf_counter()
        solve(one)
        times_s.append(time.perf_counter() - started_s)
        if sum(times_s) > TIMED_ALONE_S:
            break
    return times_s
