"""The `[own]` table of a config."""

from pathlib import Path
from typing import Annotated

from data.settings import Option
from pipelines.study.decisions.settings import DecisionSettings


class OwnSettings(DecisionSettings):
    file: Annotated[
        Path | None,
        Option("A Gymnasium environment, or a CompiledProblem.", argument="FILE.py"),
    ] = None

    @property
    def inputs(self) -> list[Path]:
        return [*filter(None, [self.file]), *super().inputs]

    def origin(self, dataset: str) -> object:
        return self.file
