"""Ride-hailing, as the study sees it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from cluster import Pool
from data import Settings
from pipelines.report import Section
from pipelines.rides.experiment import PolicyForDays, RidesExperiment
from pipelines.rides.learners import task_of
from pipelines.rides.policies import BASELINE, BUILT_IN, policy_named
from pipelines.rides.section import rides_section
from pipelines.rides.seen_days import days_seen
from pipelines.rides.settings import RidesSettings
from pipelines.rides.training_section import with_training
from pipelines.rides.tuning import cross_tuned, tuned, tuning_days, with_tuned_rebalancing
from pipelines.study.description import Description
from pipelines.study.findings import Findings
from pipelines.study.policy_training import PolicyTraining
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from rl import LearnerSettings
from sim.rides.bound import profit_bound
from sim.rides.policies import BatchPolicy, Rebalance
from sim.rides.policies.own import OwnPolicy
from sim.rides.problem import DayName, Problem


class RidesDescription(Description[RidesSettings]):
    """A run tests on days drawn from the test split, which no training or tuning has seen.

    With `on_every_day`, which trains nothing, the test is every real day of the trips instead.
    """

    SETTINGS = RidesSettings

    def __init__(self, settings: RidesSettings, seed: int, on_every_day: bool = False) -> None:
        super().__init__(settings, seed)
        self.problem = settings.problem()
        self._days: list[DayName] = list(range(settings.test_instances))
        if on_every_day:
            self._days = self.problem.evaluated_days(settings.test_instances)
        self._on_real_days = not isinstance(self._days[0], int)
        if not self._on_real_days:
            # Drawing a day refuses too small a sample now, before a run has written anything.
            self.problem.demand.drawn("train", 0, seed)
        self._policies = {name: policy_named(name, self.problem) for name in settings.compared}
        self._methods: dict[str, PolicyForDays] = dict(self._policies)
        self._is_baseline_tuned = False

    def prepare(self, workspace: Workspace) -> None:
        """Tune the baselines, on trips that the test does not play."""
        if self._on_real_days:
            self._cross_tune(workspace.pool)
        else:
            self._tune_on_training_days(workspace)

    def _cross_tune(self, pool: Pool) -> None:
        trials = self.settings.tuning_trials
        by_day = cross_tuned(self.problem, self._policies, self._days, trials, pool, self.seed)
        adapted = {day: with_tuned_rebalancing(policies) for day, policies in by_day.items()}
        for name in self._policies:
            self._methods[name] = {day: policies[name] for day, policies in adapted.items()}
        self._is_baseline_tuned = by_day[self._days[0]][BASELINE] is not self._policies[BASELINE]

    def _tune_on_training_days(self, workspace: Workspace) -> None:
        """The tuned settings are kept in a snapshot, so that a resumed run need not tune again."""
        trials = self.settings.tuning_trials
        snapshot = workspace.snapshot("tuned_rides")
        saved = snapshot.load()
        if saved is None:
            days = tuning_days(self.problem, self.seed)
            saved = {
                name: cast(BatchPolicy, policy).model_dump()
                for name, policy in tuned(self._policies, days, workspace.pool, trials).items()
                if name in BUILT_IN
            }
            snapshot.save(saved)
        for name, values in saved.items():
            self._policies[name] = self._methods[name] = BUILT_IN[name].checked(values)
        self._methods.update(with_tuned_rebalancing(self._policies))
        self._is_baseline_tuned = trials > 0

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
        [found] = findings
        problem, days = self.problem, self._days
        is_run = workspace.run_folder is not None
        if is_run:
            featured = [found.choice, *found.learners]
        else:
            featured = list(self.settings.policies) or ["nearest"]
        section = rides_section(
            problem,
            days,
            found.test,
            featured=list(dict.fromkeys(featured)),
            seen={name: days_seen(each, problem, days) for name, each in self._policies.items()},
            bound=sum(workspace.pool.map(_bound, days, problem, self.seed)),
            untuned=None if self._is_baseline_tuned else BASELINE,
            recommended=found.choice if is_run else None,
        )
        if not is_run:
            return section
        section = with_training(section, problem, found, workspace, self.seed)
        tuned_settings = {
            name: policy.model_dump()
            for name, policy in self._policies.items()
            if isinstance(policy, Rebalance) and not isinstance(policy, OwnPolicy)
        }
        return replace(section, summary={**section.summary, "tuned": tuned_settings})


def _bound(day: DayName, problem: Problem, seed: int) -> float:
    return profit_bound(problem.named_day(day, seed))
