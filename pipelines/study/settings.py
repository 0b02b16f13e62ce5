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
        """The settings that decide a data set's instances. A path stands for its content.

        Two runs are compared in pairs only where this, and their seed, are the same.
        """
        return self.model_dump()
