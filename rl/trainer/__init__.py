"""Train the torch network of any `TrainingTask`, alone or on several workers.

`loop` defines a task and runs its training, and `optimiser` takes each gradient step.
"""

from rl.trainer.loop import Checkpoint, TrainingTask, checkpoints, one_thread

__all__ = ["Checkpoint", "TrainingTask", "checkpoints", "one_thread"]
