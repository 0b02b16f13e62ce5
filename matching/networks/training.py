"""The training loop. Only the validation splits choose among its checkpoints."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from statistics import fmean

import torch

from data import InputError, random_seed
from matching.benchmark import Benchmark
from matching.costs import CostMatrices
from matching.dataset import Dataset
from matching.networks.matrix.learner import MatrixLearner
from matching.networks.model_file import Network
from matching.networks.paper.actor_critic import ActorCritic
from matching.solvers import Solver
from matching.training_settings import MatrixTraining, PaperTraining

USUAL_SIZE = 6 * 6  # vehicles times requests, of the instances that `batch_size` counts


@dataclass(frozen=True)
class Checkpoint:
    step: int
    network: Network
    metrics: dict[str, float]
    """`gap_pct` and `short_pct` on validation, and the mean losses since the last checkpoint."""

    @property
    def distance_from_optimum(self) -> float:
        gap_pct = self.metrics["gap_pct"]
        return self.metrics["short_pct"] + (0 if math.isnan(gap_pct) else gap_pct)


def checkpoints(
    datasets: Sequence[Dataset],
    settings: MatrixTraining | PaperTraining,
    seed: int,
    worker: int = 0,
) -> Iterator[Checkpoint]:
    """Train, taking batches from the data sets in turn. Only worker 0 yields anything."""
    own_seed, device = random_seed(seed, "pgn"), chosen_device(settings.device)
    learner = (
        MatrixLearner(settings, own_seed, worker, device)
        if isinstance(settings, MatrixTraining)
        else ActorCritic(settings, own_seed, worker, device)
    )
    size = settings.batch_size / settings.workers
    sources = cycle([_batches(each, size, random_seed(seed, worker)) for each in datasets])
    validations = [] if worker else [each.benchmark("validation") for each in datasets]
    losses: list[dict[str, float]] = []
    with one_thread():
        for step in range(settings.steps + 1):
            if step:
                losses.append(learner.step(next(next(sources))))
            if validations and (step % settings.validate_every == 0 or step == settings.steps):
                network = copy.deepcopy(learner.network).cpu()
                yield Checkpoint(
                    step, network, mean_score(network.solver(), validations) | _means(losses)
                )
                losses = []


def mean_score(solver: Solver, benchmarks: Sequence[Benchmark]) -> dict[str, float]:
    return _means([benchmark.score(solver) for benchmark in benchmarks])


def chosen_device(name: str) -> str:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError('device = "cuda", but torch finds no GPU here')
    return "cuda" if name != "cpu" and torch.cuda.is_available() else "cpu"


@contextmanager
def one_thread() -> Iterator[None]:
    """More threads would round sums differently, and a seed would no longer repeat."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _batches(dataset: Dataset, size: float, seed: int) -> Iterator[CostMatrices]:
    """Larger instances come in smaller batches, so that every step is about as much work."""
    fleet = dataset.recipe.fleet
    share = min(1, USUAL_SIZE / (fleet.vehicles[1] * fleet.requests[1]))
    return dataset.batches(math.ceil(size * share), seed)


def _means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {key: fmean(row[key] for row in rows) for key in (rows[0] if rows else ())}
