"""Each learner on the CPU and on a GPU: at its default size, and with 16 times the batch."""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from cluster import Pool, RaySettings, connect
from cluster.devices import cuda_fault
from data.snapshots import Snapshot
from matching import MatrixTraining, PaperTraining, SplitSizes
from matching.networks import FleetTask
from pipelines.matching.generation import generate_dataset, read_sources
from pipelines.matching.settings import MatchingSettings
from pipelines.rides import learners as rides
from pipelines.terminal.learners import learner
from rl.trainer import checkpoints
from sim.rides.files import load
from sim.rides.policies import Rebalance
from sim.terminal import dataset
from sim.tours.networks.task import TourTask
from sim.tours.settings import DistanceTraining, LinkTraining

SIZES = {"default": 1, "large": 16}  # times the batch
LEAST_S = 2.0  # of timed steps

# Trains by the settings, and calls back after each step or round.
Training = Callable[[Any, Callable[..., None]], object]


class _Timed(Exception):  # noqa: N818 (it is no error)
    pass


def measure(seed: int) -> dict[str, float]:
    """Milliseconds for a network's step or a learner's round, with the play that feeds it."""
    devices, figures = ("cpu",) if cuda_fault() else ("cpu", "cuda"), {}
    with tempfile.TemporaryDirectory() as folder, connect(RaySettings()) as pool:
        for name, (train, usual) in _trainings(pool, Path(folder), seed).items():
            for size, times in SIZES.items():
                for device in devices:
                    settings = usual.override(device=device, batch_size=times * usual.batch_size)
                    figures[f"{name}_{size}_{device}_ms"] = 1000 * _step_s(train, settings)
    return figures


def _trainings(pool: Pool, folder: Path, seed: int) -> dict[str, tuple[Training, Any]]:
    sizes = SplitSizes(train=20_000, validation=10, test=10)
    fleets = generate_dataset(read_sources(MatchingSettings(instances=sizes), seed), pool, folder)

    def network(task: Callable[[Any], Any], settings: Any, tell: Callable[..., None]) -> None:
        for each in checkpoints(task(settings), seed, device=settings.device):
            tell(each.step)

    def policy(problem: Any, settings: Any, tell: Callable[..., None]) -> None:
        settings.train(problem, pool, seed, tell, Snapshot())

    matching, tours = partial(network, partial(FleetTask, [fleets])), partial(network, TourTask)
    terminal = partial(policy, dataset("small").tuned(seed))
    city = partial(policy, rides.Values(load(vehicles=300), Rebalance()))
    steps: dict[str, Any] = {"steps": 100_000, "validate_every": 10}
    rounds: dict[str, Any] = {"rounds": 1000, "validate_every": 1, "validation_instances": 2}
    return {
        "drl-hh": (terminal, learner("drl-hh", **rounds)),
        "policy-iteration": (terminal, learner("policy-iteration", **rounds)),
        "td": (city, rides.RidesLearners.learner("td", **rounds)),
        "pgn": (matching, MatrixTraining(**steps)),
        "pgn-paper": (matching, PaperTraining(**steps)),
        "tour-network": (tours, LinkTraining(**steps, validation_instances=1)),
        "dbpn": (tours, DistanceTraining(**steps, validation_instances=1)),
    }


def _step_s(train: Training, settings: Any) -> float:
    """The clock starts at the first report after a step, which has paid for loading."""
    reports: list[tuple[int, float]] = []

    def tell(step: int, *_: object) -> None:
        if step:
            reports.append((step, time.perf_counter()))
            if reports[-1][1] - reports[0][1] >= LEAST_S:
                raise _Timed

    with suppress(_Timed):
        train(settings, tell)
    (first, started_s), (last, ended_s) = reports[0], reports[-1]
    return (ended_s - started_s) / (last - first)
