"""The training task of a matching network: batches from data sets, and their validation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from statistics import fmean

from matching.benchmark import Benchmark
from matching.costs import CostMatrices
from matching.datasets.dataset import Dataset
from matching.networks.matrix.learner import MatrixLearner
from matching.networks.matrix.network import MatrixNetwork
from matching.networks.paper.actor_critic import ActorCritic
from matching.networks.paper.pgn import PointerNetwork
from matching.solvers import SOLVERS, Solver
from matching.training_settings import MatrixTraining, PaperTraining

USUAL_SIZE = 6 * 6  # `batch_size` counts instances of this many vehicles times requests


@dataclass(frozen=True)
class FleetTask:
    """What the trainer needs to train a matching network on some data sets."""

    datasets: Sequence[Dataset]
    settings: MatrixTraining | PaperTraining

    @property
    def origin(self) -> dict[str, list[str]]:
        return {"trips": sorted({each.origin["source"] for each in self.datasets})}

    def portable(self) -> "FleetTask":
        """A copy that holds its data, for workers that cannot see this disk."""
        return FleetTask([each.portable() for each in self.datasets], self.settings)

    def learner(self, seed: int, worker: int, device: str) -> MatrixLearner | ActorCritic:
        if isinstance(self.settings, MatrixTraining):
            return MatrixLearner(self.settings, seed, worker, device)
        return ActorCritic(self.settings, seed, worker, device)

    def batches(self, size: float, seed: int) -> Iterator[CostMatrices]:
        """Training batches without end, taken from the data sets in turn."""
        streams = [_batches(each, size, seed) for each in self.datasets]
        for stream in cycle(streams):
            yield next(stream)

    def score(self, network: MatrixNetwork | PointerNetwork) -> dict[str, float]:
        return self._score(network.solver())

    def baseline_score(self) -> dict[str, float]:
        return self._score(SOLVERS["greedy"])

    def _score(self, solver: Solver) -> dict[str, float]:
        scores = [benchmark.score(solver) for benchmark in self._validations]
        return {key: fmean(score[key] for score in scores) for key in scores[0]}

    @cached_property
    def _validations(self) -> list[Benchmark]:
        return [each.benchmark("validation") for each in self.datasets]


def _batches(dataset: Dataset, size: float, seed: int) -> Iterator[CostMatrices]:
    """Larger instances come in smaller batches, so that every step is about as much work."""
    fleet = dataset.recipe.fleet
    share = min(1, USUAL_SIZE / (fleet.vehicles[1] * fleet.requests[1]))
    return dataset.batches(math.ceil(size * share), seed)
