"""The training loop for a problem that brings its own torch network, loss and batches.

It yields checkpoints with their scores on validation, and the caller chooses among them.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import numpy as np
import torch

from data import random_seed
from data.training_settings import TrainingSettings
from rl.trainer.optimiser import ScheduledAdam


class TrainableModel(Protocol):
    """A network and its loss."""

    @property
    def network(self) -> torch.nn.Module:
        """The part that is scored and saved."""

    @property
    def modules(self) -> Sequence[torch.nn.Module]:
        """All that is trained: the network, and its critic if it has one."""

    def loss(self, batch: Any, step: int, /) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        """The loss on a batch, and metrics to log, which stay on the device until a checkpoint.

        Seed any random draws from `step`, since a checkpoint holds no generator's state.
        """


class TrainingTask(Protocol):
    """What a problem gives the trainer: a model, its batches, and a score on validation."""

    @property
    def settings(self) -> TrainingSettings: ...

    @property
    def origin(self) -> dict[str, Any]:
        """Where the instances come from, to be noted in the model's file."""

    def portable(self) -> "TrainingTask":
        """A copy that reads no file, so that it can be sent to another machine."""

    def learner(self, seed: int, worker: int, device: str) -> TrainableModel:
        """A new model on that device. `worker` is the number of the process that trains it."""

    def batches(self, size: float, seed: int) -> Iterator[Any]:
        """An endless stream of batches. `size` is one worker's share, and so may not be whole."""

    def score(self, network: Any) -> dict[str, float]:
        """The network's figures on validation.

        They are `gap_pct`, and also `short_pct` in a problem where a plan can fall short.
        """

    def baseline_score(self) -> dict[str, float]:
        """The same figures for the greedy rule."""


@dataclass(frozen=True)
class Checkpoint:
    step: int
    network: Any
    """A copy on the CPU, of the task's own type."""

    metrics: dict[str, float]
    """The score on validation, and the mean losses since the last checkpoint."""

    state: dict[str, np.ndarray]
    """All that training needs to go on from here."""


def checkpoints(
    task: TrainingTask,
    seed: int,
    state: dict[str, np.ndarray] | None = None,
    device: str = "cpu",
    worker: int = 0,
) -> Iterator[Checkpoint]:
    """Train, from the start or from a checkpoint's `state`.

    The first checkpoint of a new training is the untrained network, at step 0. Every worker must
    run this loop, since they average their gradients, but only worker 0 yields anything.
    """
    settings = task.settings
    learner_seed = random_seed(seed, "pgn")
    with seeded_weights(learner_seed):
        learner = task.learner(learner_seed, worker, device)
    optimiser = ScheduledAdam(learner.modules, settings.learning_rate, settings.steps)
    if state:
        optimiser.restore(state)
    done = optimiser.steps_done
    batches = task.batches(settings.batch_size / settings.workers, random_seed(seed, worker))
    batches = islice(batches, done, None)  # a resumed training skips those that it has had
    first_step = done + 1 if state else 0
    losses: list[dict[str, torch.Tensor]] = []
    with one_thread(), _deterministic_on_gpu() if device == "cuda" else nullcontext():
        for step in range(first_step, settings.steps + 1):
            if step > 0:
                loss, parts = learner.loss(next(batches), step)
                optimiser.step(loss)
                losses.append({name: part.detach() for name, part in parts.items()})
            if worker == 0 and (step % settings.validate_every == 0 or step == settings.steps):
                network = copy.deepcopy(learner.network).cpu()
                metrics = task.score(network) | _means(losses)
                yield Checkpoint(step, network, metrics, optimiser.state())
                losses = []


@contextmanager
def seeded_weights(seed: int) -> Iterator[None]:
    """Seed torch's generator, so that every worker builds the same weights, and then restore it."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch to one thread. More would round sums differently, so a seed would not repeat."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _deterministic_on_gpu() -> Iterator[None]:
    """Make a GPU add in a fixed order. It otherwise adds in any, so a seed would not repeat."""
    was_on = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(was_on, warn_only=only_warned)


def _means(rows: Sequence[dict[str, torch.Tensor]]) -> dict[str, float]:
    if not rows:
        return {}
    return {key: torch.stack([row[key] for row in rows]).mean().item() for key in rows[0]}
