"""Pick a policy on validation instances, never one that makes the ship leave later."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Generic, TypeVar

import numpy as np

from sim.terminal.model import Instances
from sim.terminal.policies.base import Policy

P = TypeVar("P", bound=Policy)
Progress = Callable[[int, "Selection"], None]  # called with the step after each offer


@dataclass
class Selected(Generic[P]):
    """The best policy, its figures on validation, and the learning curve of all candidates."""

    policy: P
    best: dict[str, float]
    history: list[dict[str, float]]

    @property
    def accepted(self) -> bool:
        """False if every candidate had a longer mean makespan than mch."""
        return not _lateness(self.best)

    def verdict(self) -> str:
        saved, later = self.best["idle_saved_pct"], self.best["makespan_change_pct"]
        verdict = "" if self.accepted else " That is later than mch, so do not use this policy."
        return (
            f"On validation instances, against tuned mch: crane idle time {-saved:+.1f}%, "
            f"makespan {later:+.1f}%.{verdict}"
        )

    def state(self) -> dict[str, Any]:
        """For a snapshot. The policy is the learner's to add."""
        return {"best": self.best, "history": self.history}


class Selection(Selected[P]):
    """Keeps the best of the policies that it is offered."""

    def __init__(self, validation: Instances, mch: Policy) -> None:
        self.baseline = mch.run(validation)
        self._trials = [(validation, self.baseline)]
        self.best, self.history = {}, []
        self._started_s = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started_s

    def restore(self, state: Mapping[str, Any], policy: P) -> None:
        self.policy, self.best, self.history = policy, state["best"], state["history"]
        self._started_s -= self.history[-1]["seconds"]

    def also_on(self, validation: Instances, mch: Policy) -> None:
        """Add another terminal. Savings are then a mean over them, and the makespan the worst."""
        self._trials.append((validation, mch.run(validation)))

    def offer(self, policy: P, step: int, episodes: int, **facts: float) -> None:
        """Score a candidate that took so many training episodes, and keep it if it is the best."""
        effort = {"step": step, "episodes": episodes, "seconds": self.seconds}
        figures = effort | facts | self._scores(policy)
        self.history.append(figures)
        if not self.best or _rank(figures) < _rank(self.best):
            self.policy, self.best = policy, figures

    def simplify(self, policy: P, **facts: float) -> None:
        """Take a simpler form of the best policy in its place, unless that ends too late."""
        figures = self.best | facts | self._scores(policy)
        if _lateness(figures) <= _lateness(self.best):
            self.policy, self.best = policy, figures

    def _scores(self, policy: P) -> dict[str, float]:
        runs = [(policy.run(validation), baseline) for validation, baseline in self._trials]
        return {
            "idle_saved_pct": -fmean(_change_pct(*run, "crane_idle_s") for run in runs),
            "makespan_change_pct": max(_change_pct(*run, "makespan_s") for run in runs),
        }


def _change_pct(outcomes: np.ndarray, baseline: np.ndarray, metric: str) -> float:
    before = baseline[metric].mean()
    return float(100 * (outcomes[metric].mean() - before) / max(before, 1e-9))


def _lateness(figures: Mapping[str, float]) -> float:
    return max(0.0, figures["makespan_change_pct"])


def _rank(figures: Mapping[str, float]) -> tuple[float, float]:
    return _lateness(figures), -figures["idle_saved_pct"]
