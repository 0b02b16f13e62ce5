"""Many independent searches, spread over Ray."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluster import Pool
from data import random_seed
from data.snapshots import Snapshot
from pipelines.console import progress
from pipelines.exams.solving import Method
from rl.search import Acceptance, Budget, Searcher
from sim.exams import ExamProblem, check
from sim.exams.objectives import prices_violations
from sim.exams.search import ExamSearch

CURVE_POINTS = 25


class Trial(NamedTuple):
    cost: float
    feasible: bool
    curve: list[float]  # the best cost at even shares of the budget; NaN if it says nothing yet


@dataclass(frozen=True)
class TrialSetup:
    """What every trial on one instance needs."""

    search: ExamSearch
    methods: Mapping[str, tuple[Method, Acceptance]]
    budget: Budget


def run_trials(
    name: str,
    problem: ExamProblem,
    methods: Mapping[str, Method],
    budget: Budget,
    trials: int,
    pool: Pool,
    seed: int,
    snapshot: Snapshot,
) -> dict[str, list[Trial]]:
    """By method. Trials of the same number share their seed, and so a random first timetable."""
    rules = {label: (method, method.acceptance_rule()) for label, method in methods.items()}
    setup = TrialSetup(ExamSearch(problem), rules, budget)
    entries = [
        (label, random_seed(seed, "trial", trial)) for label in methods for trial in range(trials)
    ]
    results: dict[str, list[Trial]] = {label: [] for label in methods}
    stream = snapshot.results(lambda done: pool.stream(run_trial, entries[len(done) :], setup))
    with progress(f"Trials on {name}", len(entries)) as update:
        for done, trial in enumerate(stream):
            results[entries[done][0]].append(Trial(*trial))
            update(done + 1)
    return results


def run_trial(entry: tuple[str, int], setup: TrialSetup) -> Trial:
    (label, seed), problem = entry, setup.search.problem
    searcher, curve = Searcher(setup.search, *setup.methods[label], setup.budget, seed), []
    for point in range(1, CURVE_POINTS + 1):
        searcher.run_until(point / CURVE_POINTS)
        invalid, points = searcher.rank
        has_cost = not invalid or prices_violations(problem.objective)
        curve.append(problem.cost(points) if has_cost else np.nan)
    timetable = check(problem, searcher.chain.best.tolist())
    return Trial(timetable.cost, timetable.feasible, curve)
