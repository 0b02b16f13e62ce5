"""Trains the torch network of any `TrainingTask`, alone or on several workers."""

from rl.trainer.loop import Checkpoint, TrainingTask, checkpoints, one_thread

__all__ = ["Checkpoint", "TrainingTask", "checkpoints", "one_thread"]
