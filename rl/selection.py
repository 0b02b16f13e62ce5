"""Pick a policy on validation instances, never one that fails the problem's guards."""

import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, Self, TypeVar

import numpy as np

from cluster import Pool
from data.percentages import is_scale_for
from rl.record import Figures, PolicyFile, TrainingRecord
from sim.decisions import DecisionProblem, Formula, Instances
from sim.decisions.problem import Bound, Measure, Objective, Runnable

P = TypeVar("P", bound=Runnable)
Progress = Callable[[int, "Selection"], None]  # called with the step after each offer
Outcomes = np.ndarray | Mapping[str, np.ndarray]  # for each measure, a value for each instance

REJECTED_COST = 1000.0  # for a policy that does worse than the baseline on a guard
SURE = 2.0  # standard errors, by which a candidate must beat the policy that training began with


@dataclass
class Selected(TrainingRecord, Generic[P]):
    """The best policy, its figures on validation, and the learning curve of all candidates.

    This is the result alone, which a snapshot can restore. The subclass `Selection` also holds the
    validation instances, and so can measure further candidates while training goes on.
    """

    policy: P
    objective: Objective
    best: Figures
    history: list[Figures]
    began_as: str | None = None  # the rule or file that training began with
    best_formula: str | None = None  # of a learner that may also end with a network

    @property
    def saved_key(self) -> str:
        """The key of the main figure: the cost that a policy saves, compared with the baseline."""
        return saved_key(self.objective, self.in_percent)

    @property
    def in_percent(self) -> bool:
        """False if the baseline is too near zero, so that savings are in the cost's own unit."""
        return saved_key(self.objective, in_percent=False) not in self.best

    @property
    def saving_words(self) -> str:
        return f"{self.objective.cost.words} {'gained' if self.objective.cost.is_gain else 'saved'}"

    @property
    def cost(self) -> float:
        """The change from the baseline in percent, and far more for a policy that is rejected."""
        return self.cost_of(self.best)

    def cost_of(self, figures: Mapping[str, float]) -> float:
        change_pct = -figures[saved_key(self.objective)]
        return change_pct + REJECTED_COST if self._excess(figures) else change_pct

    @property
    def accepted(self) -> bool:
        """False if every candidate did worse than the baseline on a guard."""
        return not self._excess(self.best)

    def policy_file(self) -> PolicyFile:
        policy: Any = self.policy  # one that a learner offers has a file, unlike a baseline
        with tempfile.TemporaryDirectory() as folder:
            policy.save(path := Path(folder, f"policy{policy.SUFFIX}"))
            return PolicyFile.read(path)

    def latest(self) -> str:
        figures, unit = self.history[-1], "%" if self.in_percent else ""
        return (
            f"round {figures['step']:.0f}: {self.saving_words} against {self.objective.baseline}: "
            f"{figures[self.saved_key]:z,.1f}{unit}"
        )

    def summary(self, path: Path) -> dict[str, Any]:
        validation = (
            self.best if self.in_percent else self.best | {saved_key(self.objective): np.nan}
        )
        formula = {"formula": str(Formula.load(path))} if path.suffix == Formula.SUFFIX else {}
        return {"policy": str(path), **formula, "accepted": self.accepted, "validation": validation}

    def verdict(self) -> str:
        cost, guard, baseline, floors, _ = self.objective
        text = f"On validation instances, against {baseline}: {cost.words} "
        text += f"{(1 if cost.is_gain else -1) * self.best[self.saved_key]:+z,.1f}"
        text += "%" if self.in_percent else ""
        if guard:
            text += f", {guard.words} {self.best[f'{guard.key}_change_pct']:+.1f}%"
        for floor in floors:
            if floor.key in self.best:
                text += f", {floor.measure.words} {self.best[floor.key]:+.1f} points"
        overshot = overshoots(self.objective, self.best)
        if broken := [bound for bound in self.objective.bounds if self.best[bound.key] > 0]:
            text += f". It does not surely keep a {broken[0]}"
        elif worse := [measure.words for measure, excess in overshot.items() if excess > 0]:
            text += f". Its {worse[0]} is worse, so do not use this policy"
        if not self.improved:
            text += f". Training found nothing surely better than {self.began_as}, and kept that"
        return text + "."

    def state(self) -> dict[str, Any]:
        """For a snapshot. The policy is the learner's to add."""
        state = {"best": self.best, "history": self.history, "began_as": self.began_as}
        return state | ({"best_formula": self.best_formula} if self.best_formula else {})

    def _excess(self, figures: Mapping[str, float]) -> float:
        return sum(max(0.0, each) for each in overshoots(self.objective, figures).values())


class Selection(Selected[P]):
    """Keeps the best of the policies that it is offered.

    Args:
        validation: Instances that no training touches.
        baseline: The policy that savings are measured against.
        pool: Workers, which play the instances where that takes long.
    """

    def __init__(self, validation: Instances, baseline: Runnable, pool: Pool | None = None) -> None:
        self._started_s, self._pool = time.perf_counter(), pool or Pool()
        self.episode_s = 0.0  # as last measured
        self.objective, self.best, self.history = validation.OBJECTIVE, {}, []
        [self.baseline] = self._play([baseline], validation)
        self._sets = [(validation, self.baseline)]
        self._tell: Callable[[list[Figures]], None] = lambda history: None
        self._first_costs: np.ndarray | None = None

    @classmethod
    def of(cls, problem: DecisionProblem, count: int, seed: int, pool: Pool | None = None) -> Self:
        """Over several validation sets, savings are a mean and the guard is the worst."""
        first, *others = problem.validation_sets(count, seed)
        selection = cls(*first, pool)
        selection.objective, selection._tell = problem.objective, problem.follow
        for instances, baseline in others:
            selection._sets.append((instances, selection._play([baseline], instances)[0]))
        return selection

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started_s

    def start_with(self, named_policies: Mapping[str, P]) -> None:
        """Keep the best of these unless a later one is surely better, and not just lucky."""
        by_set = [self._play([*named_policies.values()], each) for each, _ in self._sets]
        tried = {name: [each[i] for each in by_set] for i, name in enumerate(named_policies)}
        self.began_as = min(tried, key=lambda name: self._rank(self._scores(tried[name])))
        self.policy, outcomes = named_policies[self.began_as], tried[self.began_as]
        self.best = {"step": 0, "episodes": 0, "seconds": 0.0} | self._scores(outcomes)
        self._first_costs = self._costs(outcomes) if self.accepted else None

    def restore(self, state: Mapping[str, Any], policy: P) -> None:
        self.policy, self.best, self.history = policy, state["best"], state["history"]
        self._started_s -= self.history[-1]["seconds"]
        self._tell(self.history)

    def offer(self, policy: P, step: int, episodes: int, **facts: float) -> None:
        """Score a candidate that took so many training episodes, and keep it if it is the best."""
        outcomes = self.outcomes(policy)
        effort = {"step": step, "episodes": episodes, "seconds": self.seconds}
        figures = effort | facts | self._scores(outcomes)
        self.history.append(figures)
        self._tell(self.history)
        if not self.best or (
            self._rank(figures) < self._rank(self.best) and self._is_sure(outcomes)
        ):
            self.policy, self.best = policy, figures

    def prefer_latest(self, policy: P) -> None:
        """Keep the policy that was offered last, unless the best one is surely better.

        This is for a learner whose last policy is likely its best. The best score among many
        offers is partly luck, so going by the scores alone would often keep an earlier one.
        """
        figures = self.history[-1]
        if not self.improved or self.best is figures or self._excess(figures):
            return
        outcomes = self.outcomes(policy)
        lead = self._costs(outcomes) - self._costs(self.outcomes(self.policy))
        if self._is_sure(outcomes) and not _is_surely_positive(lead):
            self.policy, self.best = policy, figures

    def keep_latest(self, policy: P) -> None:
        """Keep the policy that was offered last whatever it costs, unless it fails a guard."""
        if self._excess(self.history[-1]) <= self._excess(self.best):
            self.policy, self.best = policy, self.history[-1]

    def simplify(self, policy: P, most_lost_pct: float = np.inf, **facts: float) -> None:
        """Take a simpler form of the best policy in its place, unless that loses too much."""
        figures = self.best | facts | self._scores(self.outcomes(policy))
        lost_pct = self.best[saved_key(self.objective)] - figures[saved_key(self.objective)]
        if self._excess(figures) <= self._excess(self.best) and lost_pct <= most_lost_pct:
            self.policy, self.best = policy, figures

    def outcomes(self, policy: P) -> list[np.ndarray]:
        return [self._play([policy], validation)[0] for validation, _ in self._sets]

    def _play(self, policies: Sequence[Runnable], instances: Instances) -> list[np.ndarray]:
        """Each policy's outcomes. Where the instances are played changes nothing but the time."""
        if self._pool.workers < 2:
            return [policy.run(instances) for policy in policies]
        if not self.episode_s:
            self.episode_s = timed_run(instances.part(slice(1)), policies[0])[1]
        seconds = self.episode_s * instances.size
        pool = self._pool.for_work_of(seconds)
        parts = instances.parts(pool.parts(instances.size, seconds))
        played = pool.map(_run_job, product(range(len(policies)), parts), policies)
        self.episode_s = min(episode_s for _, episode_s in played)
        return np.split(np.concatenate([outcomes for outcomes, _ in played]), len(policies))

    def _scores(self, outcomes: list[np.ndarray]) -> Figures:
        runs = [(own, baseline) for own, (_, baseline) in zip(outcomes, self._sets, strict=True)]
        return scores(self.objective, runs)

    def _rank(self, figures: Mapping[str, float]) -> tuple[float, float]:
        return self._excess(figures), -figures[saved_key(self.objective)]

    def _costs(self, outcomes: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([self.objective.cost.as_cost(each) for each in outcomes])

    def _is_sure(self, outcomes: list[np.ndarray]) -> bool:
        if self._first_costs is None:
            return True
        return _is_surely_positive(self._first_costs - self._costs(outcomes))


def _is_surely_positive(gains: np.ndarray) -> bool:
    return bool(gains.mean() > SURE * gains.std() / np.sqrt(len(gains)))


def timed_run(instances: Instances, policy: Runnable) -> tuple[np.ndarray, float]:
    """The outcomes, and the seconds that an instance took."""
    started_s = time.perf_counter()
    return policy.run(instances), (time.perf_counter() - started_s) / instances.size


def _run_job(job: tuple[int, Instances], policies: Sequence[Runnable]) -> tuple[np.ndarray, float]:
    number, instances = job
    return timed_run(instances, policies[number])


def saved_key(objective: Objective, in_percent: bool = True) -> str:
    key = f"{objective.cost.key}_{'gained' if objective.cost.is_gain else 'saved'}"
    return f"{key}_pct" if in_percent else key


def scores(objective: Objective, runs: Sequence[tuple[Outcomes, Outcomes]]) -> Figures:
    """From a policy's outcomes and the baseline's, for each set of instances."""
    cost, guard, _, floors, bounds = objective
    figures = {saved_key(objective): -fmean(_change_pct(*run, cost) for run in runs)}
    if not all(is_scale_for(cost.as_cost(baseline)) for _, baseline in runs):
        saved = (cost.as_cost(baseline).mean() - cost.as_cost(own).mean() for own, baseline in runs)
        figures[saved_key(objective, in_percent=False)] = fmean(saved)
    if guard:
        figures[f"{guard.key}_change_pct"] = max(_change_pct(*run, guard) for run in runs)
    for floor in floors:
        field = floor.measure.field
        changes = (float(own[field].mean() - baseline[field].mean()) for own, baseline in runs)
        figures[floor.key] = min(changes)
    for bound in bounds:
        figures[f"{bound.measure}_mean"] = fmean(own[bound.measure].mean() for own, _ in runs)
        figures[bound.key] = max(_doubted_shortfall(own[bound.measure], bound) for own, _ in runs)
    return figures


def _doubted_shortfall(values: np.ndarray, bound: Bound) -> float:
    """With a margin, since a policy that keeps a bound only just would fail half of all tests."""
    margin = SURE * values.std() / np.sqrt(len(values))
    return float(bound.shortfall(values.mean()) + margin) / (abs(bound.limit) or 1.0)


def overshoots(objective: Objective, figures: Mapping[str, float]) -> dict[Measure, float]:
    """How far past its limit each guard is; negative where it has room."""
    _, guard, _, floors, bounds = objective
    excess = {guard: figures[f"{guard.key}_change_pct"]} if guard else {}
    for floor in floors:
        # A run that an earlier release began may not have measured every floor.
        excess[floor.measure] = -figures.get(floor.key, 0.0) - floor.slack
    for bound in bounds:
        excess[Measure(bound.measure, bound.key, bound.measure)] = figures[bound.key]
    return excess


def _change_pct(outcomes: Outcomes, baseline: Outcomes, measure: Measure) -> float:
    before = measure.as_cost(baseline).mean()
    return float(100 * (measure.as_cost(outcomes).mean() - before) / max(abs(before), 1e-9))
