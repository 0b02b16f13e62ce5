"""How a network is trained. This stands apart from `networks` so that a config needs no torch."""

from pydantic import Field, PositiveInt

from data.settings import Share
from data.training_settings import TrainingSettings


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
