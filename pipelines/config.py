"""The TOML config of `heuray run`."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from cluster import RaySettings
from data import Settings
from pipelines.matching.settings import MatchingSettings
from pipelines.terminal.settings import TerminalSettings

Stage = Literal["terminal", "matching"]


class RunConfig(Settings):
    seed: NonNegativeInt = 0
    stages: Annotated[tuple[Stage, ...], Field(min_length=1)] = ("terminal", "matching")
    ray: RaySettings = RaySettings()
    terminal: TerminalSettings = TerminalSettings()
    matching: MatchingSettings = MatchingSettings()
