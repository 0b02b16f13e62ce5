"""When a search stops."""

import math
import time
from dataclasses import dataclass, field
from typing import Self

from pydantic import Field, model_validator

from data import Settings

USUAL_STEPS_PER_S = 8e6
WORK_PER_S = 1e9  # work is in about nanoseconds, as `sim.search.Effort` counts them


class Budget(Settings):
    """Of each chain. Without seconds a seed repeats exactly. The first to run out ends it."""

    seconds: float | None = Field(default=None, gt=0, le=1e7)
    steps: int | None = Field(default=None, ge=1, le=10**15)
    work_s: float | None = Field(default=None, gt=0, le=1e7)
    """Seconds as the moves' efforts count them, so that it is fair to any mix of moves."""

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
class Clock:
    budget: Budget
    steps: int = 0
    work: float = 0
    started: float = field(default_factory=time.monotonic)

    @property
    def progress(self) -> float:
        budget = self.budget
        return min(
            1.0,
            max(
                (time.monotonic() - self.started) / (budget.seconds or math.inf),
                self.steps / (budget.steps or math.inf),
                self.work / WORK_PER_S / (budget.work_s or math.inf),
            ),
        )

    def at_most(self, steps: int) -> int:
        return min(steps, self.budget.steps - self.steps) if self.budget.steps else steps
