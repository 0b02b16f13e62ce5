"""How each tour network is trained: the tables `[tsp.learners.NAME]` of a config."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from data.settings import Option, Share
from data.training_settings import TrainingSettings

SyntheticKind = Literal["uniform", "biased", "grid", "random"]
Kinds = Annotated[tuple[SyntheticKind, ...], Field(min_length=1)]
Sizes = Annotated[tuple[Annotated[int, Field(ge=5, le=200)], ...], Field(min_length=1)]


class TourTraining(TrainingSettings):
    """What all tour networks share. They train on generated graphs of these kinds and sizes."""

    kinds: Kinds = ("uniform", "biased")
    nodes: Sizes = (20,)
    """Each batch draws one kind and one size. List one twice to draw it twice as often."""

    batch_size: PositiveInt = 64
    """Instances of 20 nodes. A batch of larger instances has fewer of them."""

    validate_every: PositiveInt = 250
    validation_instances: int = Field(default=500, ge=1, le=100_000)
    """Instances of 20 nodes, for each kind. There are fewer of a larger size."""


class LinkTraining(TourTraining):
    """For `network`, which scores links."""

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
    """The share of the steps that only imitate searched tours. The policy gradient follows."""


class PointerTraining(TourTraining):
    """What the two pointer networks share."""

    steps: PositiveInt = 1500
    width: int = Field(default=32, ge=1, le=1024)
    activation: Annotated[Literal["relu", "mish"], Option("Of cbpn and dbpn: relu or mish.")] = (
        "mish"
    )
    loss: Annotated[Literal["plain", "aacel"], Option("Of cbpn and dbpn: plain or aacel.")] = (
        "aacel"
    )
    """`plain` has one advantage for a whole tour, and `aacel` has one for each move."""


class CoordinateTraining(PointerTraining):
    """For `cbpn`, which reads coordinates, and so cannot train on the kind `random`."""

    NETWORK = "cbpn"

    method: Literal["cbpn"] = "cbpn"
    kinds: Annotated[tuple[Literal["uniform", "biased", "grid"], ...], Field(min_length=1)] = (
        "uniform",
    )


class DistanceTraining(PointerTraining):
    """For `dbpn`, which reads distances."""

    NETWORK = "dbpn"

    method: Literal["dbpn"] = "dbpn"
