"""Searches for a timetable as the trials of a study or a sweep."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from pipelines.study.experiment import Columns
from pipelines.study.searches.trials import (
    CURVE,
    LoadedMethod,
    Trial,
    TrialsExperiment,
    run_with_curve,
)
from pipelines.study.searches.tuning import MethodMeasurement
from rl.search import Budget, Searcher
from sim.exams import ExamProblem
from sim.exams.engine.search_choice import AnySearch, checked, search_of
from sim.exams.objectives import prices_violations

INVALID_COST = 1e9  # in a sweep, it stands in for the cost of an invalid timetable
LEAST_COST = 1e-3  # keeps the logarithm of a perfect timetable's cost finite


@dataclass
class ExamExperiment(TrialsExperiment):
    problem: ExamProblem

    def play(self, method: Trial, instances: None) -> Columns:
        return run_trial(method, self._search, self.budget)

    def __post_init__(self) -> None:
        self._search = search_for(self.problem, self.compared.values())


@dataclass
class ExamMeasurement(MethodMeasurement):
    searches: Sequence[AnySearch]

    figure = "log_cost"
    cost_meaning = "the geometric mean of the timetables' costs"

    def measure(self, trial: Trial) -> float:
        costs = [run_trial(trial, search, self.budget)["cost"] for search in self.searches]
        known = np.nan_to_num(np.array(costs, float), nan=INVALID_COST)
        return fmean(np.log(known.clip(LEAST_COST)))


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
    for invalid, points in run_with_curve(searcher):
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
