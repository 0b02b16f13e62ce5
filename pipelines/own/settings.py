"""The `[own]` table of a config."""

from pathlib import Path

from data import InputError
from pipelines.console import log
from pipelines.decisions.settings import DecisionSettings
from sim.decisions import DecisionProblem


class OwnSettings(DecisionSettings):
    file: Path | None = None
    """It defines a Gymnasium environment, or a `CompiledProblem`."""

    @property
    def inputs(self) -> list[Path]:
        return [*filter(None, [self.file]), *super().inputs]

    def problem(self) -> DecisionProblem:
        from sim.decisions.problem_file import read_problem  # which loads Gymnasium

        if not self.file:
            raise InputError('the stage own needs `file = "FILE.py"` under [own]')
        log.info("Trying out %s", self.file)
        return read_problem(self.file)
