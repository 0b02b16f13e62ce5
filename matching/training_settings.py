"""How a network is trained. This stands apart from `networks` so that a config needs no torch."""

from pydantic import Field

from data import Settings


class TrainingSettings(Settings):
    steps: int = Field(default=600, ge=1)
    batch_size: int = Field(default=256, ge=1)
    learning_rate: float = Field(default=5e-3, gt=0, le=1)
    """At the first step; it falls to zero along a cosine."""

    width: int = Field(default=48, ge=1)
    """Channels of the embeddings, the decoder and the attention."""

    validate_every: int = Field(default=50, ge=1)
    """Steps between checkpoints."""
