"""Trains the torch network of any `TrainingTask`, alone or on several workers."""

from rl.trainer.loop import Checkpoint, TrainingTask, checkpoints, distance_from_optimum, one_thread

__all__ = ["Checkpoint", "TrainingTask", "checkpoints", "distance_from_optimum", "one_thread"]
