"""The pointer networks. This is the only part of `matching` that loads torch."""

from matching.networks.model_file import SHIPPED_NETWORK, load_network, save_network
from matching.networks.training import (
    Checkpoint,
    checkpoints,
    chosen_device,
    mean_score,
    one_thread,
)

__all__ = [
    "SHIPPED_NETWORK",
    "Checkpoint",
    "checkpoints",
    "chosen_device",
    "load_network",
    "mean_score",
    "one_thread",
    "save_network",
]
