"""The TOML config of `heuray run`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from cluster import RaySettings
from data import Settings
from pipelines.exams.settings import ExamSettings
from pipelines.matching.settings import MatchingSettings
from pipelines.terminal.settings import TerminalSettings
from pipelines.tsp.settings import TspSettings
from pipelines.tune.settings import TuneSettings

Stage = Literal["terminal", "matching", "tsp", "exams"]


class RunConfig(Settings):
    seed: NonNegativeInt = 0
    stages: Annotated[tuple[Stage, ...], Field(min_length=1)] = ("terminal", "matching")
    snapshot_every_s: NonNegativeFloat = 30.0
    ray: RaySettings = RaySettings()
    terminal: TerminalSettings = TerminalSettings()
    matching: MatchingSettings = MatchingSettings()
    tsp: TspSettings = TspSettings()
    exams: ExamSettings = ExamSettings()
    tune: TuneSettings | None = None  # for `heuray tune` alone

    @property
    def inputs(self) -> list[Path]:
        """The user's files that the stages read."""
        return [file for stage in self.stages for file in getattr(self, stage).inputs if file]
