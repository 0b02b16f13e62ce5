"""Play matching methods on the same instances, and time each on one thread."""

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

# Up to so many test instances are also timed one by one, for up to so long.
TIMED_ALONE = 200
TIMED_ALONE_S = 1.0


class Matcher(NamedTuple):
    """A method's name with the content of its network's file, since a worker may lack that file."""

    name: str
    model: PolicyFile | None = None  # None if it has no network, or the shipped one

    def solver(self) -> Solver:
        if self.model is None:
            return solver(self.name)
        with self.model.on_disk() as path:
            return solver(self.name, path)


class SplitInstances(NamedTuple):
    benchmark: Benchmark  # the instances with their cost matrices and optima
    is_timed_alone: bool  # whether some are also timed one by one


class MatchingExperiment(Experiment[Matcher, SplitInstances]):
    name = "matching"

    def __init__(self, dataset: Dataset, names: Sequence[str], models: Mapping[str, Path]) -> None:
        """`models` has the file of each network that does not have its shipped weights."""
        self.dataset = dataset
        self.models = models
        self._names = names

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[Matcher]]:
        files = {network: PolicyFile.read(path) for network, path in self.models.items()}
        return {name: [Matcher(name, files.get(network_of(name) or ""))] for name in self._names}

    def batches(self, split: Split, parts: int) -> list[Batch[SplitInstances]]:
        """There is only one, since a method's time is measured on all instances at once."""
        is_test = split == "test"
        benchmark = self.dataset.benchmark(split, limit=None if is_test else VALIDATION_INSTANCES)
        return [Batch(range(len(benchmark.matrices)), SplitInstances(benchmark, is_test))]

    def play(self, method: Matcher, instances: SplitInstances) -> Columns:
        solve = method.solver()
        benchmark = instances.benchmark
        with ExitStack() as stack:
            if network_of(method.name):
                from rl.trainer import one_thread  # imported late, because it imports torch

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
    """One method's columns in the table of results, from the checker's `outcomes`.

    A plan that does less than the optimum has no cost, since that would flatter it.
    """
    optimum = benchmark.optimum
    untimed = [np.nan] * (len(outcomes.cost) - len(alone_s))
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
    """The time for each of the first instances by itself, which is how a live system would ask."""
    times_s: list[float] = []
    for index in range(min(len(matrices), TIMED_ALONE)):
        one = matrices[index : index + 1]
        started_s = time.perf_counter()
        solve(one)
        times_s.append(time.perf_counter() - started_s)
        if sum(times_s) > TIMED_ALONE_S:
            break
    return times_s
