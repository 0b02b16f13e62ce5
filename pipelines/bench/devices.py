"""Time each learner on the CPU and on a GPU: at its default size, and with 16 times the batch."""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cluster import Pool, RaySettings, connect
from cluster.devices import cuda_fault
from data import Settings
from data.snapshots import Snapshot
from matching import MatrixTraining, PaperTraining, SplitSizes
from matching.networks import FleetTask
from pipelines.matching.generation import generate_dataset, read_sources
from pipelines.matching.settings import MatchingSettings
from pipelines.rides import learners as rides
from pipelines.terminal.learners import learner
from rl import LearnerSettings
from rl.trainer import TrainingTask, checkpoints
from sim.rides.files import load
from sim.rides.policies import Rebalance
from sim.terminal import dataset
from sim.tours.networks.task import TourTask
from sim.tours.settings import DistanceTraining, LinkTraining

BATCH_FACTORS = {"default": 1, "large": 16}
LEAST_S = 2.0  # the steps of one measurement are timed for at least this long

OnStep = Callable[[int], None]


class _Learner(NamedTuple):
    settings: Settings  # with the default `batch_size`

    train: Callable[[Any, OnStep], None]
    """Trains by settings of that class, and reports each step of a network or round of a policy."""


class _EnoughSteps(Exception):  # noqa: N818 (it is no error)
    """Ends a training that has been timed for long enough."""


def measure(seed: int) -> dict[str, float]:
    """The milliseconds of one step or round, including the episodes or graphs that feed it."""
    devices = ["cpu"] if cuda_fault() else ["cpu", "cuda"]
    figures = {}
    with tempfile.TemporaryDirectory() as folder, connect(RaySettings()) as pool:
        for name, each in _learners(pool, Path(folder), seed).items():
            for size, factor in BATCH_FACTORS.items():
                batch_size = factor * each.settings.model_dump()["batch_size"]
                for device in devices:
                    settings = each.settings.override(device=device, batch_size=batch_size)
                    step_s = _step_s(partial(each.train, settings))
                    figures[f"{name}_{size}_{device}_ms"] = 1000 * step_s
    return figures


def _learners(pool: Pool, folder: Path, seed: int) -> dict[str, _Learner]:
    sizes = SplitSizes(train=20_000, validation=10, test=10)
    fleets = generate_dataset(read_sources(MatchingSettings(instances=sizes), seed), pool, folder)
    terminal = dataset("small").tuned(seed)
    city = rides.RecordedValueTask(load(vehicles=300), Rebalance())

    def train_network(task: TrainingTask, on_step: OnStep) -> None:
        for checkpoint in checkpoints(task, seed, device=task.settings.device):
            on_step(checkpoint.step)

    def train_matching(settings: MatrixTraining | PaperTraining, on_step: OnStep) -> None:
        train_network(FleetTask([fleets], settings), on_step)

    def train_tours(settings: LinkTraining | DistanceTraining, on_step: OnStep) -> None:
        train_network(TourTask(settings), on_step)

    def train_policy(problem: Any, settings: LearnerSettings, on_step: OnStep) -> None:
        settings.train(problem, pool, seed, lambda step, *_: on_step(step), Snapshot())

    # Each is set to report often, and to go on until it is stopped.
    steps = {"steps": 100_000, "validate_every": 10}
    tour_steps = steps | {"validation_instances": 1}
    rounds: dict[str, Any] = {"rounds": 1000, "validate_every": 1, "validation_instances": 2}
    train_terminal = partial(train_policy, terminal)
    return {
        "drl-hh": _Learner(learner("drl-hh", **rounds), train_terminal),
        "policy-iteration": _Learner(learner("policy-iteration", **rounds), train_terminal),
        "td": _Learner(rides.RidesLearners.learner("td", **rounds), partial(train_policy, city)),
        "pgn": _Learner(MatrixTraining.checked(steps), train_matching),
        "pgn-paper": _Learner(PaperTraining.checked(steps), train_matching),
        "tour-network": _Learner(LinkTraining.checked(tour_steps), train_tours),
        "dbpn": _Learner(DistanceTraining.checked(tour_steps), train_tours),
    }


def _step_s(train: Callable[[OnStep], None]) -> float:
    """The clock starts at the first report after step 0, by when loading and compiling are done."""
    steps: list[int] = []
    times_s: list[float] = []

    def on_step(step: int) -> None:
        if step > 0:
            steps.append(step)
            times_s.append(time.perf_counter())
            if times_s[-1] - times_s[0] >= LEAST_S:
                raise _EnoughSteps

    with suppress(_EnoughSteps):
        train(on_step)
    return (times_s[-1] - times_s[0]) / (steps[-1] - steps[0])
