"""The training loop. Only the validation split chooses among its checkpoints."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean

import torch

from data import random_seed
from matching.benchmark import Benchmark
from matching.dataset import Dataset
from matching.networks.actor_critic import ActorCritic
from matching.networks.decoding import NetworkSolver
from matching.networks.pgn import PointerNetwork
from matching.training_settings import TrainingSettings


@dataclass(frozen=True)
class Checkpoint:
    step: int
    network: PointerNetwork
    metrics: dict[str, float]
    """`gap_pct` and `short_pct` on validation, and the mean losses since the last checkpoint."""

    @property
    def distance_from_optimum(self) -> float:
        gap_pct = self.metrics["gap_pct"]
        return self.metrics["short_pct"] + (0 if math.isnan(gap_pct) else gap_pct)


def train(
    dataset: Dataset,
    validation: Benchmark,
    settings: TrainingSettings,
    seed: int,
    on_checkpoint: Callable[[Checkpoint], None] = lambda _: None,
) -> Checkpoint:
    """Train for `settings.steps` steps and return the best checkpoint."""
    best = None
    with one_thread():
        for checkpoint in _checkpoints(dataset, validation, settings, seed):
            on_checkpoint(checkpoint)
            if best is None or checkpoint.distance_from_optimum < best.distance_from_optimum:
                best = checkpoint
    assert best is not None
    return best


@contextmanager
def one_thread() -> Iterator[None]:
    """More threads would round sums differently, and a seed would no longer repeat."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _checkpoints(
    dataset: Dataset, validation: Benchmark, settings: TrainingSettings, seed: int
) -> Iterator[Checkpoint]:
    learner = ActorCritic(settings, random_seed(seed, "pgn"))
    batches = dataset.batches(settings.batch_size, seed)

    def checkpoint(step: int, losses: dict[str, float]) -> Checkpoint:
        network = copy.deepcopy(learner.actor)
        return Checkpoint(step, network, validation.score(NetworkSolver(network)) | losses)

    yield checkpoint(0, {})
    for done in range(0, settings.steps, settings.validate_every):
        steps = min(settings.validate_every, settings.steps - done)
        losses = [learner.step(next(batches)) for _ in range(steps)]
        yield checkpoint(done + steps, {k: fmean(loss[k] for loss in losses) for k in losses[0]})
