"""The `[search]` table of a config."""

from pathlib import Path

from pydantic import Field

from pipelines.search.solving import Method
from pipelines.study.searches.settings import ComparedMethods
from rl.search import Budget

COMPARED = ("default", "sr", "rl1", "late", "fitted-gd")
DEFAULT_SECONDS = 2.0  # of each trial


class SearchSettings(ComparedMethods):
    METHOD = Method

    file: Path | None = None
    methods: dict[str, Method] = Field(
        default={name: Method.named(name) for name in COMPARED}, min_length=1
    )

    @property
    def budget(self) -> Budget:
        return self.given_budget or Budget(seconds=DEFAULT_SECONDS)

    @property
    def inputs(self) -> list[Path]:
        return [*filter(None, [self.file]), *self.method_files]

    def origin(self, dataset: str) -> object:
        return self.file
