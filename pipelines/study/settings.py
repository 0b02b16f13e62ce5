"""What the study asks of every problem's table in a config."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from data import Settings


class StudySettings(Settings):
    """Every key has a default, so that an empty table is a whole one."""

    @property
    def inputs(self) -> list[Path]:
        """The user's files. A run is resumed only while they are unchanged."""
        return []

    @abstractmethod
    def to_train(self) -> Mapping[str, Settings]:
        """The settings of each learner that a run trains, by name."""

    @abstractmethod
    def learner_of(self, name: str) -> Settings:
        """A learner of this table, or else the method of that name with its default settings."""

    @abstractmethod
    def training_only(self, name: str, learner: Settings) -> Self:
        """The table that trains and tests this learner, and no other."""

    def origin(self, dataset: str) -> object:
        """The settings that decide which instances a data set has.

        `pipelines.comparison.stored` hashes them with the run's seed, to make the column `origin`
        of the stored results. `heuray compare` pairs the instances of two runs only where that is
        equal. Give a file as a `Path`: the hash then covers its content, and not its name.
        """
        return self.model_dump()
