"""The training loop of every network. Only validation chooses among its checkpoints."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import Any, Protocol

import numpy as np
import torch

from data import random_seed
from data.training_settings import TrainingSettings
from rl.trainer.optimiser import ScheduledAdam


class Learner(Protocol):
    """A network and its loss."""

    @property
    def network(self) -> Any: ...

    @property
    def modules(self) -> Sequence[torch.nn.Module]:
        """All that is trained: the network, and its critic if it has one."""

    def loss(self, batch: Any, step: int, /) -> tuple[torch.Tensor, dict[str, float]]:
        """With metrics to log. Draws depend on the step's number, so no random state is kept."""


class TrainingTask(Protocol):
    """What a problem gives the trainer: a learner, its batches, and a score on validation."""

    @property
    def settings(self) -> TrainingSettings: ...

    @property
    def origin(self) -> dict[str, Any]:
        """Where the instances come from, for the model's file."""

    def portable(self) -> "TrainingTask":
        """A copy that needs no file."""

    def learner(self, seed: int, worker: int, device: str) -> Learner: ...

    def batches(self, size: float, seed: int) -> Iterator[Any]: ...

    def score(self, network: Any) -> dict[str, float]:
        """On validation: `gap_pct`, and `short_pct` where a plan can fall short."""

    def baseline_score(self) -> dict[str, float]:
        """The same for the greedy rule."""


@dataclass(frozen=True)
class Checkpoint:
    step: int
    network: Any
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
    """Train, from the start or from a checkpoint's state. Only worker 0 yields anything."""
    settings = task.settings
    learner_seed = random_seed(seed, "pgn")
    with seeded_weights(learner_seed):
        learner = task.learner(learner_seed, worker, device)
    optimiser = ScheduledAdam(learner.modules, settings.learning_rate, settings.steps)
    if state:
        optimiser.restore(state)
    done = optimiser.steps_done
    batches = task.batches(settings.batch_size / settings.workers, random_seed(seed, worker))
    batches = islice(batches, done, None)
    losses: list[dict[str, float]] = []
    with one_thread(), _ordered_sums() if device == "cuda" else nullcontext():
        for step in range(done + 1 if state else 0, settings.steps + 1):
            if step:
                loss, parts = learner.loss(next(batches), step)
                optimiser.step(loss)
                losses.append(parts)
            if not worker and (step % settings.validate_every == 0 or step == settings.steps):
                network = copy.deepcopy(learner.network).cpu()
                metrics = task.score(network) | _means(losses)
                yield Checkpoint(step, network, metrics, optimiser.state())
                losses = []


@contextmanager
def seeded_weights(seed: int) -> Iterator[None]:
    """Networks built here start the same on every worker, and the caller's draws are untouched."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """More threads would round sums differently, and a seed would no longer repeat."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _ordered_sums() -> Iterator[None]:
    """A GPU's scattered sums otherwise come in any order, and a seed would no longer repeat."""
    was_on = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(was_on, warn_only=only_warned)


def _means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {key: fmean(row[key] for row in rows) for key in (rows[0] if rows else ())}
