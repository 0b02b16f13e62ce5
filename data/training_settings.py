"""The settings that every network's training has: a problem extends them, and `rl` reads them."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, PositiveInt

from data.settings import Option, Settings


class TrainingSettings(Settings):
    NETWORK: ClassVar[str]

    steps: Annotated[PositiveInt, Option("Gradient steps.")]
    batch_size: PositiveInt = 256
    """Instances of the problem's usual size, over all workers; fewer if they are larger."""

    learning_rate: float = Field(default=5e-3, gt=0, le=1)
    """At its peak; it falls to zero along a cosine."""

    validate_every: PositiveInt = 100
    device: Annotated[Literal["auto", "cpu", "cuda"], Option("cpu, cuda or auto.")] = "auto"
    workers: Annotated[PositiveInt, Option("More than one share each batch, on Ray Train.")] = 1
