"""How the tour networks are trained."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from data.settings import Share
from data.training_settings import TrainingSettings

MadeUpKind = Literal["uniform", "biased", "grid", "random"]
Kinds = Annotated[tuple[MadeUpKind, ...], Field(min_length=1)]
Sizes = Annotated[tuple[Annotated[int, Field(ge=5, le=200)], ...], Field(min_length=1)]


class TourTraining(TrainingSettings):
    kinds: Kinds = ("uniform", "biased")
    nodes: Sizes = (20,)
    """Each batch draws one kind and one size. `batch_size` counts instances of 20 nodes."""

    batch_size: PositiveInt = 64
    validate_every: PositiveInt = 250
    validation_instances: int = Field(default=500, ge=1, le=100_000)
    """Of 20 nodes, for each kind; fewer if they are larger."""


class LinkTraining(TourTraining):
    NETWORK = "network"

    method: Literal["network"] = "network"
    steps: PositiveInt = 10_000
    batch_size: PositiveInt = 32
    learning_rate: float = Field(default=0.01, gt=0, le=1)
    kinds: Kinds = ("uniform", "uniform", "biased", "biased", "grid", "random")
    nodes: Sizes = (20, 20, 20, 50)
    width: int = Field(default=16, ge=4, le=1024)
    depth: int = Field(default=4, ge=1, le=64)
    imitation_share: Share = 0.1
    """Of the steps, spent on copying searched tours before the policy gradient takes over."""


class PointerTraining(TourTraining):
    steps: PositiveInt = 1500
    width: int = Field(default=32, ge=1, le=1024)
    activation: Literal["relu", "mish"] = "mish"
    loss: Literal["plain", "aacel"] = "aacel"


class CoordinateTraining(PointerTraining):
    NETWORK = "cbpn"

    method: Literal["cbpn"] = "cbpn"
    kinds: Annotated[tuple[Literal["uniform", "biased", "grid"], ...], Field(min_length=1)] = (
        "uniform",
    )


class DistanceTraining(PointerTraining):
    NETWORK = "dbpn"

    method: Literal["dbpn"] = "dbpn"
