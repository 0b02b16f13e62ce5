"""How a network is trained. This stands apart from `networks` so that a config needs no torch."""

from typing import ClassVar, Literal

from pydantic import Field, PositiveInt

from data import Settings
from data.settings import Share


class TrainingSettings(Settings):
    NETWORK: ClassVar[str]

    steps: PositiveInt
    batch_size: PositiveInt = 256
    """Instances of up to 6 vehicles and 6 requests, over all workers; fewer if they are larger."""

    learning_rate: float = Field(default=5e-3, gt=0, le=1)
    """At its peak; it falls to zero along a cosine."""

    validate_every: PositiveInt = 100
    device: Literal["auto", "cpu", "cuda"] = "auto"
    workers: PositiveInt = 1
    """More than one share each batch, through Ray Train."""


class MatrixTraining(TrainingSettings):
    NETWORK = "pgn"

    steps: PositiveInt = 1000
    width: int = Field(default=24, ge=4, le=1024)
    depth: int = Field(default=4, ge=1, le=64)
    imitation_share: Share = 0.6
    """Of the steps, spent on copying optimal plans before the policy gradient takes over."""

    samples: int = Field(default=8, ge=2)
    """Plans drawn for each instance, whose mean is their baseline."""


class PaperTraining(TrainingSettings):
    NETWORK = "pgn-paper"

    steps: PositiveInt = 600
    width: int = Field(default=48, ge=1, le=1024)
