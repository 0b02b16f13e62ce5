"""The `[tune]` table of a config."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, field_validator, model_validator

from data import Settings

# These would change the validation instances, or what a trial claims of the cluster.
NOT_TUNABLE = (
    "validation_instances",
    "kinds",
    "nodes",
    "spread",
    "train_on",
    "method",
    "preset",
    "workers",
    "learners",
    "device",
)


class Range(Settings):
    """Where one setting is drawn from. Both ends are included."""

    choice: Annotated[list[Any], Field(min_length=1)] | None = None
    uniform: tuple[float, float] | None = None
    log_uniform: tuple[PositiveFloat, PositiveFloat] | None = None
    integers: tuple[int, int] | None = None

    @model_validator(mode="after")
    def _is_one_range(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("give one of choice, uniform, log_uniform and integers")
        if (ends := self.uniform or self.log_uniform or self.integers) and ends[0] > ends[1]:
            raise ValueError("the lower end comes first")
        return self

    def draw(self, rng: np.random.Generator) -> Any:
        if self.choice:
            return self.choice[rng.integers(len(self.choice))]
        if self.integers:
            return int(rng.integers(*self.integers, endpoint=True))
        if self.log_uniform:
            return math.exp(rng.uniform(*np.log(self.log_uniform)))
        return rng.uniform(*self.uniform or ())


class TuneSettings(Settings):
    stage: Literal["terminal", "matching", "tsp", "exams"]
    learner: str
    """A learner of that stage, a network or an exam method. What is not drawn is taken from it."""

    space: Annotated[dict[str, Range], Field(min_length=1)]
    trials: int = Field(default=16, ge=2, le=10_000)
    first_rung_pct: int = Field(default=25, ge=1, le=100)
    reduction: float = Field(default=2, gt=1, le=100)
    """At each rung one trial in this many goes on, and the next rung is this much later."""

    gpus_per_trial: float = Field(default=0, ge=0, le=1)

    @field_validator("space", mode="before")
    @classmethod
    def _with_dotted_keys(cls, space: Any) -> Any:
        if not isinstance(space, dict):
            return space
        flat = dict(_flattened(space))
        for key in set(flat) & set(NOT_TUNABLE):
            raise ValueError(f"{key} must be the same in all trials")
        return flat


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads network.hidden = ... as a table within a table."""
    for key, value in table.items():
        if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
