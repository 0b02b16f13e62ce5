"""The `[tune]` table of a config."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, field_validator, model_validator

from data import Settings
from pipelines.registry import known_problem

if TYPE_CHECKING:
    from ray.tune.search.sample import Domain

# Trials can be compared only if they share their validation instances, their starting point and
# their hardware. So a search space may not have these settings.
NOT_TUNABLE = (
    *("validation_instances", "kinds", "nodes", "spread", "train_on"),
    *("method", "preset", "start_from", "workers", "learners", "device"),
)


class Range(Settings):
    """The values that one setting may take. Exactly one field is given, and includes both ends."""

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
        """The lowest and the highest value, or None for a `choice`."""
        return self.uniform or self.log_uniform or self.integers

    def domain(self) -> "Domain":
        """The same range as an entry of a Tune search space."""
        from ray import tune

        if self.integers:
            return tune.randint(self.integers[0], self.integers[1] + 1)
        if self.uniform:
            return tune.uniform(*self.uniform)
        if self.log_uniform:
            return tune.loguniform(*self.log_uniform)
        return tune.choice(self.choice or ())


class TuneSettings(Settings):
    """What a sweep tunes, over which values, and how it shares its time among the trials."""

    stage: Annotated[str, AfterValidator(known_problem)]
    learner: str
    """A learner, network or exam method of that stage. It gives the settings outside `space`."""

    space: Annotated[dict[str, Range], Field(min_length=1)]
    trials: int = Field(default=16, ge=2, le=10_000)
    searcher: Literal["random", "optuna"] = "random"
    scheduler: Literal["asha", "pbt", "none"] = "asha"
    first_rung_pct: int = Field(default=25, ge=1, le=100)
    """The percentage of a trial's work before the first rung, and under `pbt` between rungs."""

    reduction: float = Field(default=2, gt=1, le=100)
    """Under `asha`, one trial in this many passes a rung, and the next is this many times later."""

    gpus_per_trial: float = Field(default=0, ge=0, le=1)

    @field_validator("space", mode="before")
    @classmethod
    def _with_dotted_keys(cls, space: object) -> object:
        if not isinstance(space, dict):
            return space
        flat = dict(_flattened(space))
        for key in flat:
            if key in NOT_TUNABLE:
                raise ValueError(f"{key} must be the same in all trials")
        return flat

    @model_validator(mode="after")
    def _searcher_fits_scheduler(self) -> Self:
        if self.searcher == "optuna" and self.scheduler == "pbt":
            raise ValueError("pbt starts all trials at once, so optuna has nothing to learn from")
        return self


def _flattened(table: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Each range with its dotted key, since TOML reads `network.hidden = ...` as nested tables.

    A table that holds nothing but tables is such a level of nesting. Any other is a range.
    """
    for key, value in table.items():
        if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
