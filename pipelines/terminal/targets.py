"""What a fleet must reach: a rate, the vessels' deadlines, or both."""

import math
from dataclasses import asdict, astuple, dataclass
from typing import Any, Self

import numpy as np

from data import InputError
from pipelines.statistics import Interval, interval
from sim.terminal import Problem
from sim.terminal.engine.model import Terminal

MEASURES = {
    "makespan_s": "makespan (minutes)",
    "crane_idle_s": "crane idle (minutes)",
    "moves_per_hour": "moves per hour",
    "moves_per_crane_hour": "moves per crane hour",
}
DEFAULT_DRAWS = 12
DEFAULT_CONFIDENCE = 0.9
CONFIDENCE_RANGE = (0.5, 0.999)

# To prove that a fleet is enough takes more draws than to show how it does.
RATE_PROOF_DRAWS = 48
DEADLINE_PROOF_DRAWS = 100
# A proof also takes enough draws that a fleet at exactly the confidence would be late in this many.
LATE_PROOF_DRAWS = 20


@dataclass(frozen=True)
class Fleet:
    """How one size of fleet did."""

    measures: dict[str, Interval]
    draws: int
    on_time: int | None  # the draws that met every deadline, if there is any

    @classmethod
    def of(cls, outcomes: np.ndarray, terminal: Terminal) -> Self:
        measures = {name: interval(_values(name, outcomes, terminal)) for name in MEASURES}
        on_time = len(outcomes) - _late(outcomes) if has_deadlines(terminal) else None
        return cls(measures, len(outcomes), on_time)

    def shown(self, measure: str) -> Interval:
        """In the unit of its title in MEASURES."""
        unit = 60 if measure.endswith("_s") else 1
        return Interval(*(end / unit for end in astuple(self.measures[measure])))

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {name: asdict(each) for name, each in self.measures.items()}
        if self.on_time is not None:
            summary["on_time_pct"] = 100 * self.on_time / self.draws
        return summary


Curve = dict[int, Fleet]  # by number of trucks


def has_deadlines(terminal: Terminal) -> bool:
    return bool(np.isfinite(terminal.vessels["deadline_s"]).any())


def _values(measure: str, outcomes: np.ndarray, terminal: Terminal) -> np.ndarray:
    if measure == "moves_per_hour":
        return 3600 * len(terminal.tasks()[0]) / outcomes["makespan_s"]
    return outcomes[measure]


def _late(outcomes: np.ndarray) -> int:
    return int(np.count_nonzero(outcomes["late_s"]))


@dataclass(frozen=True)
class Target:
    """What a fleet must reach. A target with neither a rate nor a confidence is false."""

    measure: str = "moves_per_hour"
    rate: float | None = None
    confidence: float | None = None  # the least chance that a shift meets every deadline

    @classmethod
    def asked(
        cls, problem: Problem, measure: str, rate: float | None, confidence: float | None, due: bool
    ) -> Self:
        """The target that a command's options describe. `due` tells if one of them was a deadline.

        Beside a rate, deadlines count only if an option gave one, or gave a confidence.
        """
        if confidence is None:
            counts = has_deadlines(problem.terminal) and (due or rate is None)
            return cls(measure, rate, DEFAULT_CONFIDENCE if counts else None)
        if not has_deadlines(problem.terminal):
            raise InputError("`confidence` needs `deadlines`, or a column deadline in TASKS")
        is_percentage = confidence > 1
        share = round(confidence / 100 if is_percentage else confidence, 9)
        low, high = CONFIDENCE_RANGE
        if not low <= share <= high:
            raise InputError(f"`confidence` must be from {low} to {high}, not {confidence:g}")
        return cls(measure, rate, share)

    def draws(self, problem: Problem, count: int | None) -> int:
        """How many draws to report. By default, enough that the confidence allows a late one."""
        if problem.all_times_known:
            return 1
        if self.confidence is None:
            return count or DEFAULT_DRAWS
        return count or max(DEFAULT_DRAWS, _draws_with_late(2, self.confidence) - 1)

    def proof_draws(self, count: int) -> int:
        """How many draws to choose a fleet on, if `count` are reported."""
        if self.confidence is None:
            return max(count, RATE_PROOF_DRAWS)
        return max(count, DEADLINE_PROOF_DRAWS, _draws_with_late(LATE_PROOF_DRAWS, self.confidence))

    def is_proved(self, outcomes: np.ndarray, terminal: Terminal, risk: float) -> bool:
        """Whether the outcomes pass a one-sided t-test of the rate and a binomial test of lateness.

        A fleet that falls short passes with a chance of at most `risk`.
        """
        from scipy.special import stdtrit

        draws = len(outcomes)
        if self.rate is not None:
            rates = _values(self.measure, outcomes, terminal)
            margin = stdtrit(draws - 1, 1 - risk) * rates.std(ddof=1) / math.sqrt(draws)
            if rates.mean() - margin < self.rate:
                return False
        return self._allows_late(_late(outcomes), draws, risk)

    def is_hopeless(self, so_far: np.ndarray, terminal: Terminal, draws: int, risk: float) -> bool:
        """Whether to give a fleet up before all `draws` are played. That adds nothing to `risk`."""
        rates = interval(_values(self.measure, so_far, terminal))
        if self.rate is not None and rates.high < self.rate:
            return True
        return not self._allows_late(_late(so_far), draws, risk)

    def is_met_in(self, fleet: Fleet) -> bool:
        """Whether the target is met in the one replay of a shift that leaves nothing to chance."""
        if self.rate is not None and fleet.measures[self.measure].mean < self.rate:
            return False
        return self.confidence is None or fleet.on_time == fleet.draws

    def _allows_late(self, late: int, draws: int, risk: float) -> bool:
        """The exact binomial test, which holds whatever the distribution of finishing times."""
        from scipy.special import bdtr

        return self.confidence is None or bool(bdtr(late, draws, 1 - self.confidence) <= risk)

    def evidence(self, fleet: Fleet) -> str:
        """How the fleet did, as words that complete a sentence beginning with "they"."""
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


def _draws_with_late(late: int, confidence: float) -> int:
    """How many draws hold so many late ones, on average, at exactly this confidence."""
    return math.ceil(round(late / (1 - confidence), 6))
