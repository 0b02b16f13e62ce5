"""The TOML config of `heuray run`: the run's own keys, and a table for each registered problem."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, Field, create_model

from cluster import RaySettings
from data import Settings
from pipelines.registry import PROBLEMS, known_problem, registered
from pipelines.run_record import RunSettings
from pipelines.tune.settings import TuneSettings

Stage = Annotated[str, AfterValidator(known_problem)]

if TYPE_CHECKING:

    class _Tables(RunSettings):
        def __getattr__(self, problem: str) -> Any: ...
else:
    _kinds = {name: registered(name).settings for name in PROBLEMS}
    _Tables = create_model(
        "_Tables", __base__=RunSettings, **{name: (kind, kind()) for name, kind in _kinds.items()}
    )


class RunConfig(_Tables):
    """A whole config. `RunConfig.checked(values)` makes one from what a TOML file would hold."""

    stages: Annotated[tuple[Stage, ...], Field(min_length=1)] = ("terminal", "matching", "rides")
    ray: RaySettings = RaySettings()
    tune: TuneSettings | None = None  # for `heuray tune` alone

    @classmethod
    def of(cls, stage: str, table: Settings, seed: int) -> Self:
        """The config that runs one problem with these settings."""
        return cls.checked({"seed": seed, "stages": [stage], stage: table})

    def table(self, stage: str) -> Any:
        return getattr(self, known_problem(stage))

    @property
    def inputs(self) -> list[Path]:
        return [file for stage in self.stages for file in self.table(stage).inputs if file]
