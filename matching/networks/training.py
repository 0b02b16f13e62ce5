"""The training loop of every network. Only validation chooses among its checkpoints."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import Any, Protocol

import numpy as np
import torch

from data import random_seed
from matching.networks.descent import Descent
from matching.training_settings import TrainingSettings


class Learner(Protocol):
    descent: Descent

    @property
    def network(self) -> Any: ...

    def step(self, batch: Any, step: int) -> dict[str, float]:
        """Learn from a batch. Draws depend on the step's number, so no random state is kept."""


class Course(Protocol):
    """What a network is taught, and how it is examined."""

    @property
    def settings(self) -> TrainingSettings: ...

    @property
    def origin(self) -> dict[str, Any]:
        """Where the instances come from, for the model's file."""

    def portable(self) -> "Course":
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


def distance_from_optimum(metrics: dict[str, float]) -> float:
    gap_pct = metrics["gap_pct"]
    return metrics.get("short_pct", 0) + (0 if math.isnan(gap_pct) else gap_pct)


def checkpoints(
    course: Course,
    seed: int,
    state: dict[str, np.ndarray] | None = None,
    device: str = "cpu",
    worker: int = 0,
) -> Iterator[Checkpoint]:
    """Train, from the start or from a checkpoint's state. Only worker 0 yields anything."""
    settings = course.settings
    learner = course.learner(random_seed(seed, "pgn"), worker, device)
    if state:
        learner.descent.restore(state)
    done = learner.descent.steps_done
    batches = course.batches(settings.batch_size / settings.workers, random_seed(seed, worker))
    batches = islice(batches, done, None)
    losses: list[dict[str, float]] = []
    with one_thread():
        for step in range(done + 1 if state else 0, settings.steps + 1):
            if step:
                losses.append(learner.step(next(batches), step))
            if not worker and (step % settings.validate_every == 0 or step == settings.steps):
                network = copy.deepcopy(learner.network).cpu()
                metrics = course.score(network) | means(losses)
                yield Checkpoint(step, network, metrics, learner.descent.state())
                losses = []


@contextmanager
def one_thread() -> Iterator[None]:
    """More threads would round sums differently, and a seed would no longer repeat."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {key: fmean(row[key] for row in rows) for key in (rows[0] if rows else ())}
