"""A search's budget, and how much of it is spent."""

import math
import time
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import Field, model_validator

from data import Settings

USUAL_STEPS_PER_S = 8e6  # to guess how many steps a budget of time allows
WORK_PER_S = 1e9  # work is estimated time in nanoseconds; see `sim.search.Effort`


class Budget(Settings):
    """The limits of one chain, which stops at the first that it reaches.

    Unless `seconds` is set, a seed always gives the same result.
    """

    seconds: float | None = Field(default=None, gt=0, le=1e7)
    steps: int | None = Field(default=None, ge=1, le=10**15)
    work_s: float | None = Field(default=None, gt=0, le=1e7)
    """Seconds as estimated from the moves' efforts. Unlike steps, it charges slow moves more."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.seconds is None and self.steps is None and self.work_s is None:
            raise ValueError("give seconds or steps")
        return self

    @property
    def expected_s(self) -> float:
        return min(self.seconds or math.inf, self.work_s or math.inf)

    @property
    def expected_steps(self) -> float:
        return min(self.steps or math.inf, USUAL_STEPS_PER_S * self.expected_s)


@dataclass
class BudgetClock:
    """What a chain has spent of its budget."""

    budget: Budget
    steps: int = 0
    work: float = 0
    started: float = field(default_factory=time.monotonic)

    @property
    def progress(self) -> float:
        """The share that is spent, from 0 to 1, of the limit that is nearest to its end."""
        budget = self.budget
        of_time = (time.monotonic() - self.started) / (budget.seconds or math.inf)
        of_steps = self.steps / (budget.steps or math.inf)
        of_work = self.work / WORK_PER_S / (budget.work_s or math.inf)
        return min(1.0, max(of_time, of_steps, of_work))

    def __getstate__(self) -> dict[str, Any]:
        """Machines do not share a monotonic clock, so it is the time spent that travels."""
        return vars(self) | {"started": self.started - time.monotonic()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, started=state["started"] + time.monotonic())

    def within_budget(self, steps: int) -> int:
        """`steps`, or the steps that the budget has left if those are fewer."""
        return min(steps, self.budget.steps - self.steps) if self.budget.steps else steps
