"""The settings that every network's training has: a problem extends them, and `rl` reads them."""

from typing import ClassVar, Literal

from pydantic import Field, PositiveInt

from data.settings import Settings


class TrainingSettings(Settings):
    NETWORK: ClassVar[str]

    steps: PositiveInt
    batch_size: PositiveInt = 256
    """Instances of the problem's usual size, over all workers; fewer if they are larger."""

    learning_rate: float = Field(default=5e-3, gt=0, le=1)
    """At its peak; it falls to zero along a cosine."""

    validate_every: PositiveInt = 100
    device: Literal["auto", "cpu", "cuda"] = "auto"
    workers: PositiveInt = 1
    """More than one share each batch, through Ray Train."""
