"""The TOML config of `heuray run`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from cluster import RaySettings
from data import Settings
from pipelines.exams.settings import ExamSettings
from pipelines.matching.settings import MatchingSettings
from pipelines.terminal.settings import TerminalSettings
from pipelines.tsp.settings import TspSettings

Stage = Literal["terminal", "matching", "tsp", "exams"]


class RunConfig(Settings):
    seed: NonNegativeInt = 0
    stages: Annotated[tuple[Stage, ...], Field(min_length=1)] = ("terminal", "matching")
    ray: RaySettings = RaySettings()
    terminal: TerminalSettings = TerminalSettings()
    matching: MatchingSettings = MatchingSettings()
    tsp: TspSettings = TspSettings()
    exams: ExamSettings = ExamSettings()

    @property
    def inputs(self) -> list[Path]:
        """The user's files that the stages read."""
        return [file for stage in self.stages for file in getattr(self, stage).inputs if file]
