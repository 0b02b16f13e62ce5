"""Many independent searches, spread over Ray."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from cluster import Pool
from data import random_seed
from pipelines.exams.solving import Method
from pipelines.results import Results
from pipelines.trials import Trials
from rl.search import Acceptance, Budget, Searcher
from rl.search.control import Controller
from sim.exams import ExamProblem
from sim.exams.objectives import prices_violations
from sim.exams.office_search import AnySearch, checked, search_of

CURVE_POINTS = 25
CURVE = {f"best_at_{pct}_pct": pct for pct in range(4, 101, 100 // CURVE_POINTS)}


class Trial(NamedTuple):
    cost: float
    feasible: bool
    curve: list[float]  # the best cost at even shares of the budget; NaN if it says nothing yet
    seconds: float = np.nan


class ReadMethod(NamedTuple):
    """A method with what its files hold, since a worker may lack them."""

    method: Method
    acceptance: Acceptance
    controller: Controller | None


def read_methods(methods: Mapping[str, Method]) -> dict[str, ReadMethod]:
    return {
        label: ReadMethod(method, method.acceptance_rule(), method.controller())
        for label, method in methods.items()
    }


@dataclass(frozen=True)
class TrialSetup:
    """What every trial on one instance needs."""

    search: AnySearch
    methods: Mapping[str, ReadMethod]
    budget: Budget

    @classmethod
    def of(cls, problem: ExamProblem, methods: Mapping[str, ReadMethod], budget: Budget) -> Self:
        moves = [move for each in methods.values() for move in each.method.moves]
        return cls(search_of(problem, moves), methods, budget)


@dataclass(frozen=True)
class ExamTrials(Trials):
    """Trials of the same number share their seed, and so a random first timetable."""

    dataset: str
    setup: TrialSetup
    count: int  # for each method
    seed: int

    @property
    def size(self) -> int:
        return self.count * len(self.setup.methods)

    def run(self, pool: Pool, done: list[Any]) -> Iterator[Trial]:
        seeds = [random_seed(self.seed, "trial", trial) for trial in range(self.count)]
        entries = list(product(self.setup.methods, seeds))
        return pool.stream(run_trial, entries[len(done) :], self.setup)

    def rows(self, number: int, record: Any) -> Results:
        method, trial = list(self.setup.methods)[number // self.count], number % self.count
        return trial_row(
            self.dataset, method, trial, Trial(*record), self.setup.search.problem.objective
        )


def trial_row(instance: str, method: str, seed: int, trial: Trial, objective: str) -> Results:
    """Except under `seats`, which prices its faults, an invalid timetable has no cost."""
    return Results.of(
        dataset=instance,
        method=method,
        seed=seed,
        instance=instance,
        cost=float(trial.cost) if trial.feasible or prices_violations(objective) else np.nan,
        feasible=trial.feasible,
        seconds=trial.seconds,
        **dict(zip(CURVE, trial.curve, strict=True)),
    )


def run_trial(entry: tuple[str, int], setup: TrialSetup) -> Trial:
    (label, seed), problem, started_s = entry, setup.search.problem, time.perf_counter()
    (method, acceptance, controller), search, curve = setup.methods[label], setup.search, []
    searcher = Searcher(search, method.on(search), acceptance, setup.budget, seed, controller)
    for point in range(1, CURVE_POINTS + 1):
        searcher.run_until(point / CURVE_POINTS)
        invalid, points = searcher.rank
        has_cost = not invalid or prices_violations(problem.objective)
        curve.append(problem.cost(points) if has_cost else np.nan)
    timetable = checked(search, searcher.chain.best)
    return Trial(timetable.cost, timetable.feasible, curve, time.perf_counter() - started_s)
