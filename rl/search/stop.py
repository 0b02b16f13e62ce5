"""When a search stops."""

import time
from dataclasses import dataclass, field
from typing import Self

from pydantic import Field, model_validator

from data import Settings

USUAL_STEPS_PER_S = 8e6


class Budget(Settings):
    """Of each chain. With steps alone a seed repeats exactly. The first to run out ends it."""

    seconds: float | None = Field(default=None, gt=0, le=1e7)
    steps: int | None = Field(default=None, ge=1, le=10**15)

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.seconds is None and self.steps is None:
            raise ValueError("give seconds or steps")
        return self

    @property
    def expected_steps(self) -> float:
        return min(self.steps or float("inf"), USUAL_STEPS_PER_S * (self.seconds or float("inf")))


@dataclass
class Clock:
    budget: Budget
    steps: int = 0
    started: float = field(default_factory=time.monotonic)

    @property
    def progress(self) -> float:
        by_time = (
            (time.monotonic() - self.started) / self.budget.seconds if self.budget.seconds else 0
        )
        return min(
            1.0,
            max(by_time, self.steps * self.progress_per_step + (self.steps == self.budget.steps)),
        )

    @property
    def progress_per_step(self) -> float:
        return 1 / self.budget.steps if self.budget.steps else 0.0

    def at_most(self, steps: int) -> int:
        return min(steps, self.budget.steps - self.steps) if self.budget.steps else steps
