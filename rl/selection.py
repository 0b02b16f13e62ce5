"""Pick a policy on validation instances, never one that makes the ship leave later."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from sim.terminal.policies.base import Policy

P = TypeVar("P", bound=Policy)
Progress = Callable[[int, "Selection"], None]  # called with the step after each offer


@dataclass
class Selection(Generic[P]):
    """The best policy so far, and the learning curve of all that were offered."""

    baseline: np.ndarray  # tuned mch's outcomes on the validation instances
    policy: P = field(init=False)
    best: dict[str, float] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)

    def offer(self, policy: P, outcomes: np.ndarray, **facts: float) -> None:
        """Score a candidate, and keep it if it is the best."""
        figures = facts | {
            "idle_saved_pct": -self._change_pct(outcomes, "crane_idle_s"),
            "makespan_change_pct": self._change_pct(outcomes, "makespan_s"),
        }
        self.history.append(figures)
        if not self.best or _rank(figures) < _rank(self.best):
            self.policy, self.best = policy, figures

    @property
    def accepted(self) -> bool:
        """False if every candidate had a longer mean makespan than mch."""
        return self.best["makespan_change_pct"] <= 0

    def summary(self) -> str:
        saved, later = self.best["idle_saved_pct"], self.best["makespan_change_pct"]
        verdict = "" if self.accepted else " That is later than mch, so do not use this policy."
        return (
            f"On validation instances, against tuned mch: crane idle time {-saved:+.1f}%, "
            f"makespan {later:+.1f}%.{verdict}"
        )

    def _change_pct(self, outcomes: np.ndarray, metric: str) -> float:
        baseline = self.baseline[metric].mean()
        return float(100 * (outcomes[metric].mean() - baseline) / max(baseline, 1e-9))


def _rank(figures: Mapping[str, float]) -> tuple[float, float]:
    return max(0.0, figures["makespan_change_pct"]), -figures["idle_saved_pct"]
