"""Run one training, of any kind, into a run folder."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from cluster import Pool
from cluster.devices import Device
from data import Settings
from data.snapshots import Snapshot
from pipelines.console import progress
from pipelines.study.workspace import Workspace
from rl.record import TrainingRecord

# Called at each checkpoint, with the share of the work that is done.
Report = Callable[[float, TrainingRecord], None]


class Places(NamedTuple):
    """Where a training keeps its files. The paths are within the run folder, and have no suffix."""

    policy: Path
    checkpoint: Path  # the best policy so far
    snapshot: str


class Training(ABC):
    """One learner on one task, with one seed. Runs and sweeps drive every kind of it alike."""

    name: str  # of the learner, as the user's config has it
    method: str
    settings: Settings
    dataset: str | None = None  # None for a policy that serves all of the problem's data sets

    steps: int
    seconds: float | None = None  # a budget of time, which takes the place of `steps`
    step_word: str = "steps"

    @property
    def label(self) -> str:
        """For messages and the names of files."""
        return self.name

    @property
    def places(self) -> Places:
        files = Path("policies", self.label), Path("checkpoints", self.label)
        return Places(*files, f"training_{self.label}")

    @property
    def hardware(self) -> tuple[Device, int]:
        """The device, and the number of processes that need one."""
        return "cpu", 1

    def check(self) -> None:  # noqa: B027
        """Refuses settings that do not fit the problem. It needs no Ray."""

    def sized(self, workers: int, snapshot: Snapshot) -> Self:
        """With its work sized to this machine. The snapshot keeps the sizes for a resumed run."""
        return self

    @abstractmethod
    def run(self, pool: Pool, report: Report, snapshot: Snapshot) -> TrainingRecord:
        """Trains, or goes on from the snapshot. It offers its state there before each report."""

    @abstractmethod
    def restored(self, state: dict[str, Any]) -> TrainingRecord:
        """The record of a training that has ended, from its `state()`."""

    # A sweep also needs these.

    has_policy: bool = True

    @property
    @abstractmethod
    def cost_meaning(self) -> str:
        """What the `cost` of its record measures."""

    def may_change(self, key: str) -> bool:
        """Whether it can go on from a snapshot that had another value for this dotted key."""
        return False

    @abstractmethod
    def with_settings(self, settings: Any) -> Self:
        """The same training with other settings of its learner, as a trial draws them."""

    def as_trial(self, device: Device) -> Self:
        """For one process, on the device that Tune has given to the trial."""
        return self


@dataclass(frozen=True)
class Trained:
    training: Training
    record: TrainingRecord
    path: Path  # of the policy
    seconds: float

    @property
    def name(self) -> str:
        return self.training.name

    def summary(self) -> dict[str, Any]:
        figures = self.record.summary(self.path)
        effort = {"training_s": self.seconds, "budget_s": self.training.seconds}
        return {"learner": self.name, "improved": self.record.improved, **figures, **effort}


def train(training: Training, workspace: Workspace) -> Trained:
    """The best policy so far is always on disk. A training that has ended is not run again."""
    folder, pool = workspace.folder, workspace.pool
    training = training.sized(pool.workers, folder.snapshot(f"pace_{training.name}"))
    places, finished = training.places, folder.snapshot(f"trained_{training.label}")
    if saved := finished.load():
        path = (folder.path / places.policy).with_name(saved["file"])
        return Trained(training, training.restored(saved["selected"]), path, saved["seconds"])

    started_s, recorded = time.perf_counter(), 0
    total = math.ceil(training.seconds) if training.seconds else training.steps
    unit = " s" if training.seconds else f" {training.step_word}"
    with (
        progress(f"Training {training.label}", total, unit, announce=True) as show,
        folder.metrics(training.label) as write_metrics,
    ):

        def report(share: float, record: TrainingRecord) -> None:
            nonlocal recorded
            new, recorded = record.history[recorded:], len(record.history)
            for figures in new:
                others = {name: value for name, value in figures.items() if name != "step"}
                write_metrics(int(figures["step"]), others)
            if new:
                show(round(share * total), record.latest())
                if (record.best in new or not record.improved) and (best := record.policy_file()):
                    best.write(folder.path / places.checkpoint)

        record = training.run(pool, report, folder.snapshot(places.snapshot))
        report(1, record)
    if best := record.policy_file():
        path = best.write(folder.path / places.policy)
    else:  # it was resumed from a release whose snapshots left the policy in its own file
        [path] = folder.path.glob(f"{places.policy}.*")
    seconds = max(time.perf_counter() - started_s, record.history[-1].get("seconds", 0))
    finished.save({"file": path.name, "selected": record.state(), "seconds": seconds})
    folder.discard(places.snapshot)
    return Trained(training, record, path, seconds)
