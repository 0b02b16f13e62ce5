"""Many independent searches for a timetable, each of which is called a trial."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from data import random_seed
from pipelines.exams.solving import Method
from pipelines.study.experiment import Batch, Columns, Experiment, Split
from pipelines.study.training import Trained
from rl.search import Acceptance, Budget, Searcher
from rl.search.control import Controller
from sim.exams import ExamProblem
from sim.exams.engine.search_choice import AnySearch, checked, search_of
from sim.exams.objectives import prices_violations

CURVE_POINTS = 25
# The columns of results that hold the convergence curve, each with its share of the budget.
CURVE = {f"best_at_{pct}_pct": pct for pct in range(4, 101, 100 // CURVE_POINTS)}


class LoadedMethod(NamedTuple):
    """A method with the contents of its files, which a worker on another node may not have."""

    method: Method
    acceptance: Acceptance
    controller: Controller | None

    @classmethod
    def of(cls, method: Method) -> Self:
        return cls(method, method.acceptance_rule(), method.controller())


class Trial(NamedTuple):
    """One search, by one method."""

    method: LoadedMethod
    seed: int


@dataclass
class ExamExperiment(Experiment[Trial, None]):
    """Every method on one instance.

    Trials of the same number share their seed, and so their first timetable. That pairs them.
    """

    name: str
    problem: ExamProblem
    compared: Mapping[str, LoadedMethod]
    budget: Budget
    trials: int  # of each method
    seed: int

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[Trial]]:
        seeds = [random_seed(self.seed, "trial", number) for number in range(self.trials)]
        return {name: [Trial(each, seed) for seed in seeds] for name, each in self.compared.items()}

    def batches(self, split: Split, parts: int) -> list[Batch[None]]:
        """The instance travels once, with the experiment, and not with each trial."""
        return [Batch([self.name], None)]

    def play(self, method: Trial, instances: None) -> Columns:
        return run_trial(method, self._search, self.budget)

    def __post_init__(self) -> None:
        self._search = search_for(self.problem, self.compared.values())


def search_for(problem: ExamProblem, methods: Iterable[LoadedMethod]) -> AnySearch:
    """The problem in a form that has the moves of all these methods."""
    return search_of(problem, [move for each in methods for move in each.method.moves])


def run_trial(trial: Trial, search: AnySearch, budget: Budget) -> Columns:
    """Search once. The final cost is the checker's, and the curve has the best cost on the way."""
    method, acceptance, controller = trial.method
    problem = search.problem
    started_s = time.perf_counter()
    curve = []
    searcher = Searcher(search, method.on(search), acceptance, budget, trial.seed, controller)
    for point in range(1, CURVE_POINTS + 1):
        searcher.run_until(point / CURVE_POINTS)
        invalid, points = searcher.rank
        has_cost = not invalid or prices_violations(problem.objective)
        curve.append(problem.cost(points) if has_cost else np.nan)
    timetable = checked(search, searcher.chain.best)
    seconds = time.perf_counter() - started_s
    return trial_columns(problem.objective, timetable.cost, timetable.feasible, curve, seconds)


def trial_columns(
    objective: str, cost: float, feasible: bool, curve: Sequence[float], seconds: float = np.nan
) -> Columns:
    """Except under `seats`, which prices its faults, an invalid timetable has no cost."""
    return {
        "cost": float(cost) if feasible or prices_violations(objective) else np.nan,
        "feasible": feasible,
        "seconds": seconds,
        **dict(zip(CURVE, map(float, curve), strict=True)),
    }
