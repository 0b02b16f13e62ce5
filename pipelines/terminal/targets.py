"""What a fleet must reach: a rate, the vessels' deadlines, or both."""

import math
from dataclasses import asdict, astuple, dataclass
from typing import Any, Self

import numpy as np

from data import InputError
from pipelines.statistics import Interval
from sim.terminal import Problem
from sim.terminal.model import Terminal

MEASURES = {
    "makespan_s": "makespan (minutes)",
    "crane_idle_s": "crane idle (minutes)",
    "moves_per_hour": "moves per hour",
    "moves_per_crane_hour": "moves per crane hour",
}
DRAWS, CONFIDENCE, CONFIDENCES = 12, 0.9, (0.5, 0.999)


@dataclass(frozen=True)
class Fleet:
    """How one size of fleet did."""

    measures: dict[str, Interval]
    draws: int
    on_time: int | None  # the draws that met every deadline, if there is any

    def shown(self, measure: str) -> Interval:
        """In the unit of its title in MEASURES."""
        unit = 60 if measure.endswith("_s") else 1
        return Interval(*(end / unit for end in astuple(self.measures[measure])))

    def summary(self) -> dict[str, Any]:
        due = {} if self.on_time is None else {"on_time_pct": 100 * self.on_time / self.draws}
        return {name: asdict(each) for name, each in self.measures.items()} | due


Curve = dict[int, Fleet]  # by number of trucks


def has_deadlines(terminal: Terminal) -> bool:
    return bool(np.isfinite(terminal.vessels["deadline_s"]).any())


@dataclass(frozen=True)
class Target:
    measure: str = "moves_per_hour"
    rate: float | None = None
    confidence: float | None = None  # that a shift meets every deadline

    @classmethod
    def asked(
        cls, problem: Problem, measure: str, rate: float | None, confidence: float | None, due: bool
    ) -> Self:
        """Beside a rate, deadlines count only if an option gave one (`due`) or a confidence."""
        if confidence is None:
            counts = has_deadlines(problem.terminal) and (due or rate is None)
            return cls(measure, rate, CONFIDENCE if counts else None)
        if not has_deadlines(problem.terminal):
            raise InputError("--confidence needs a --deadline, or a column deadline in TASKS")
        share, (low, high) = round(confidence / (100 if confidence > 1 else 1), 9), CONFIDENCES
        if not low <= share <= high:
            raise InputError(f"--confidence must be from {low} to {high}, not {confidence:g}")
        return cls(measure, rate, share)

    def draws(self, problem: Problem, count: int | None) -> int:
        """By default, enough that one of them may be late."""
        if self.confidence is None or problem.all_times_known:
            return count or DRAWS
        fewest, ample = (math.ceil(round(n / (1 - self.confidence), 6)) - 1 for n in (1, 2))
        if count and count < fewest:
            raise InputError(
                f"a confidence of {self.confidence:g} needs a --count of {fewest} or more"
            )
        return count or max(DRAWS, ample)

    def smallest_fleet(self, curve: Curve) -> int | None:
        return min((n for n, fleet in curve.items() if self and self._is_met(fleet)), default=None)

    def _is_met(self, fleet: Fleet) -> bool:
        if self.rate is not None and fleet.measures[self.measure].low < self.rate:
            return False
        if self.confidence is None:
            return True
        # Whatever the distribution, one more shift beats the kth best of n with chance k / (n + 1).
        needed = min(fleet.draws, round(self.confidence * (fleet.draws + 1), 6))
        return (fleet.on_time or 0) >= needed

    def evidence(self, fleet: Fleet) -> str:
        """To follow "they"."""
        parts = [] if self.rate is None else [f"make {fleet.measures[self.measure]:.1f}"]
        if self.confidence:
            parts.append(f"are on time in {fleet.on_time} of {fleet.draws} draws")
        return " and ".join(parts)

    def __str__(self) -> str:
        parts = [] if self.rate is None else [f"reach {self.rate:g} {MEASURES[self.measure]}"]
        if self.confidence:
            parts.append(f"meet every deadline with {100 * self.confidence:g}% confidence")
        return " and ".join(parts)

    def __bool__(self) -> bool:
        return self.rate is not None or self.confidence is not None
