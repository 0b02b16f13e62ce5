"""The TOML config of `heuray run`: the run's own keys, and a table for each problem."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, create_model

from cluster import RaySettings
from pipelines.registry import PROBLEMS, description_of, known_problem
from pipelines.run_record import RunSettings
from pipelines.study.settings import StudySettings
from pipelines.tune.settings import TuneSettings

Stage = Annotated[str, AfterValidator(known_problem)]


def _table_field(stage: str) -> tuple[Any, None]:
    """A problem's code is imported only once a config has its table, or runs its stage."""
    return Annotated[Any, SerializeAsAny(), BeforeValidator(partial(_checked_table, stage))], None


def _checked_table(stage: str, values: object) -> StudySettings | None:
    return None if values is None else description_of(stage).SETTINGS.model_validate(values)


if TYPE_CHECKING:
    _Tables = RunSettings
else:
    _Tables = create_model(
        "_Tables", __base__=RunSettings, **{stage: _table_field(stage) for stage in PROBLEMS}
    )


class RunConfig(_Tables):
    """A whole config. `RunConfig.checked(values)` makes one from what a TOML file would hold."""

    stages: Annotated[tuple[Stage, ...], Field(min_length=1)] = ("terminal", "matching", "rides")
    ray: RaySettings = RaySettings()
    tune: TuneSettings | None = None  # for `heuray tune` alone

    @classmethod
    def of(cls, stage: str, table: StudySettings, seed: int) -> Self:
        """The config that runs one problem with these settings."""
        return cls.checked({"seed": seed, "stages": [stage], stage: table})

    def table(self, stage: str) -> Any:
        """A problem's settings, which are its defaults if the config has no table for it."""
        return getattr(self, known_problem(stage)) or description_of(stage).SETTINGS()

    @property
    def inputs(self) -> list[Path]:
        return [file for stage in self.stages for file in self.table(stage).inputs]

    def as_used(self) -> Self:
        tables = {stage: self.table(stage) if stage in self.stages else None for stage in PROBLEMS}
        return self.model_copy(update=tables)
