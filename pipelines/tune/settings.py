"""The `[tune]` table of a config."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, field_validator, model_validator

from data import Settings
from pipelines.registry import known_problem

# These would change the validation instances, where a trial begins, or its hardware.
NOT_TUNABLE = (
    *("validation_instances", "kinds", "nodes", "spread", "train_on"),
    *("method", "preset", "start_from", "workers", "learners", "device"),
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
        if self.ends and self.ends[0] > self.ends[1]:
            raise ValueError("the lower end comes first")
        return self

    @property
    def ends(self) -> tuple[float, float] | None:
        return self.uniform or self.log_uniform or self.integers

    def domain(self) -> Any:
        """As Tune's search space."""
        from ray import tune

        if self.integers:
            return tune.randint(self.integers[0], self.integers[1] + 1)
        if self.ends:
            return (tune.uniform if self.uniform else tune.loguniform)(*self.ends)
        return tune.choice(self.choice or ())


class TuneSettings(Settings):
    stage: Annotated[str, AfterValidator(known_problem)]
    learner: str
    """A learner of that stage, a network or an exam method. What is not drawn is taken from it."""

    space: Annotated[dict[str, Range], Field(min_length=1)]
    trials: int = Field(default=16, ge=2, le=10_000)
    searcher: Literal["random", "optuna"] = "random"
    scheduler: Literal["asha", "pbt", "none"] = "asha"
    first_rung_pct: int = Field(default=25, ge=1, le=100)
    """Of a trial's work. Under `pbt`, each later rung is this much further."""

    reduction: float = Field(default=2, gt=1, le=100)
    """Under `asha`, one trial in this many goes on, to a rung that is this much later."""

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

    @model_validator(mode="after")
    def _check_pair(self) -> Self:
        if self.searcher == "optuna" and self.scheduler == "pbt":
            raise ValueError("pbt starts all trials at once, so optuna has nothing to learn from")
        return self


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads network.hidden = ... as a table within a table."""
    for key, value in table.items():
        if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
