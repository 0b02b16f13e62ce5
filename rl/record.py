"""What every kind of training reports as it goes, and leaves when it ends."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from data import atomic_write

Figures = dict[str, float]  # of one checkpoint, by name; they include its `step`


class PolicyFile(NamedTuple):
    """A policy's file, in a form that a snapshot can hold and a worker can be sent."""

    suffix: str
    content: np.ndarray  # its bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path.suffix, np.fromfile(path, np.uint8))

    def is_at(self, path: Path) -> bool:
        return path.is_file() and path.read_bytes() == self.content.tobytes()

    def write(self, stem: Path) -> Path:
        """To the path that is `stem` followed by the suffix."""
        path = stem.with_name(stem.name + self.suffix)
        with atomic_write(path) as draft:
            self.content.tofile(draft)
        return path

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """As a temporary file, for a reader that takes a path."""
        with tempfile.TemporaryDirectory() as folder:
            self.content.tofile(path := Path(folder, f"policy{self.suffix}"))
            yield path


class TrainingRecord(ABC):
    """The checkpoints that validation has measured so far, and the best of them."""

    history: list[Figures]
    best: Figures

    began_as: str | None = None
    """The rule or file that training began with, if it began with a finished policy."""

    @property
    def improved(self) -> bool:
        """Whether training found a policy surely better than the one that it began with."""
        return self.best["step"] > 0

    @property
    @abstractmethod
    def cost(self) -> float:
        """Of the best checkpoint, on validation. It ranks training seeds and a sweep's trials."""

    @abstractmethod
    def policy_file(self) -> PolicyFile | None:
        """The best checkpoint. None for a method that has nothing to save."""

    def latest(self) -> str:
        """A few words on the last checkpoint, for a progress bar."""
        return ""

    def verdict(self) -> str:
        """A sentence on the best checkpoint."""
        return f"On validation, it has a cost of {self.cost:.4g}."

    def summary(self, path: Path) -> dict[str, Any]:
        """For JSON, given where the policy was saved."""
        return {"policy": str(path), "validation": self.best}

    def state(self) -> dict[str, Any]:
        """For a snapshot. It holds no policy."""
        return {"best": self.best, "history": self.history}
