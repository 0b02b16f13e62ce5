"""Ride-hailing, as the study sees it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from data import Settings
from pipelines.report import Section
from pipelines.rides.cross_tuning import fitted_elsewhere
from pipelines.rides.experiment import Method, RidesExperiment
from pipelines.rides.learners import task_of
from pipelines.rides.policies import (
    BASELINE,
    BUILT_IN,
    RidePolicy,
    days_seen,
    policy_named,
    tuned,
    tuning_days,
)
from pipelines.rides.section import rides_section
from pipelines.rides.settings import RidesSettings
from pipelines.rides.training_section import with_training
from pipelines.study.description import Description
from pipelines.study.findings import Findings
from pipelines.study.policy_training import PolicyTraining
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from rl import LearnerSettings
from sim.rides.bound import profit_bound
from sim.rides.policies import BatchPolicy, Rebalance
from sim.rides.problem import DayName, Problem


class RidesDescription(Description[RidesSettings]):
    """A run tests on days drawn from the test split, which no training or tuning has seen.

    With `on_every_day`, which trains nothing, the test is every real day of the trips instead.
    """

    SETTINGS = RidesSettings

    def __init__(self, settings: RidesSettings, seed: int, on_every_day: bool = False) -> None:
        super().__init__(settings, seed)
        self.problem, count = settings.problem(), settings.test_instances
        self._days = self.problem.evaluated_days(count) if on_every_day else list(range(count))
        self._on_real_days = not isinstance(self._days[0], int)
        if not self._on_real_days:
            self.problem.demand.drawn("train", 0, seed)  # which refuses too small a sample
        self._policies = {name: policy_named(name, self.problem) for name in settings.compared}
        self._methods: dict[str, Method] = dict(self._policies)
        self._untuned: str | None = None

    def prepare(self, workspace: Workspace) -> None:
        """Tunes the baselines, on trips that the test does not play."""
        pool, trials = workspace.pool, self.settings.tuning_trials
        if self._on_real_days:
            by_day = fitted_elsewhere(
                self.problem, self._policies, self._days, trials, pool, self.seed
            )
            self._methods = {n: {day: by_day[day][n] for day in by_day} for n in self._policies}
            baseline = by_day[self._days[0]][BASELINE]
            self._untuned = BASELINE if baseline is self._policies[BASELINE] else None
            return
        snapshot = workspace.snapshot("tuned_rides")
        if (saved := snapshot.load()) is None:
            fitted = tuned(self._policies, tuning_days(self.problem, self.seed), pool, trials)
            saved = {n: cast(BatchPolicy, fitted[n]).model_dump() for n in fitted if n in BUILT_IN}
            snapshot.save(saved)
        self._policies |= {name: BUILT_IN[name].checked(values) for name, values in saved.items()}
        self._methods, self._untuned = dict(self._policies), None if trials else BASELINE

    def trainings(self, name: str, learner: Settings) -> list[PolicyTraining]:
        settings = cast(LearnerSettings, learner)
        task = task_of(settings, self.problem, cast(Rebalance, self._policies[BASELINE]))
        return [
            PolicyTraining(name, settings, task, "rides", self.seed, training_seed)
            for training_seed in range(self.settings.training_seeds)
        ]

    def experiments(
        self, trained: Sequence[Trained], workspace: Workspace
    ) -> list[RidesExperiment]:
        baseline_first = {BASELINE: self._methods[BASELINE], **self._methods}
        return [RidesExperiment(self.problem, baseline_first, self._days, self.seed)]

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        [found], problem, days = findings, self.problem, self._days
        is_run = workspace.run_folder is not None
        judged = (
            [found.choice, *found.learners] if is_run else self.settings.policies or ["nearest"]
        )
        seen = {name: days_seen(each, problem, days) for name, each in self._policies.items()}
        bound = sum(workspace.pool.map(_bound, days, problem, self.seed))
        section = rides_section(
            problem, days, found.test, list(dict.fromkeys(judged)), seen, bound, self._untuned
        )
        if not is_run:
            return section
        section = with_training(section, problem, found, workspace, self.seed)
        return replace(section, summary={**section.summary, "tuned": _tuned(self._policies)})


def _tuned(policies: dict[str, RidePolicy]) -> dict[str, object]:
    return {name: p.model_dump() for name, p in policies.items() if isinstance(p, Rebalance)}


def _bound(day: DayName, problem: Problem, seed: int) -> float:
    return profit_bound(problem.named_day(day, seed))
