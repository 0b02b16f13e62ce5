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
from cluster.usage import Usage
from data import Settings
from data.snapshots import Snapshot
from pipelines.console import log, progress
from pipelines.study.workspace import Workspace
from rl.record import TrainingRecord

# A progress callback. A training calls it at each checkpoint, with the share of its work that is
# done and its record so far.
OnCheckpoint = Callable[[float, TrainingRecord], None]


class TrainingFiles(NamedTuple):
    """Where a training keeps its files. The paths are within the run folder, and have no suffix."""

    policy: Path  # the final policy
    checkpoint: Path  # the best policy so far
    snapshot: str  # the name of the snapshot from which training can be resumed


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
    def files(self) -> TrainingFiles:
        return TrainingFiles(
            policy=Path("policies", self.label),
            checkpoint=Path("checkpoints", self.label),
            snapshot=f"training_{self.label}",
        )

    @property
    def hardware(self) -> tuple[Device, int]:
        """The device, and the number of processes that need one."""
        return "cpu", 1

    def check(self) -> None:  # noqa: B027
        """Refuses settings that do not fit the problem. It needs no Ray."""

    def sized_to_budget(self, workers: int, snapshot: Snapshot) -> Self:
        """The same training, with its work reduced if this machine would overrun its time budget.

        The sizes are saved in the snapshot, so that a resumed run uses the same ones.
        """
        return self

    @abstractmethod
    def run(self, pool: Pool, report: OnCheckpoint, snapshot: Snapshot) -> TrainingRecord:
        """Trains, starting from the state in the snapshot if there is one.

        At each checkpoint it calls `snapshot.save_if_due` with its state, and then `report`. In
        that order, the state is already saved if `report` stops the training.
        """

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
    usage: Usage | None = None  # of the workers, if they had any tasks

    @property
    def name(self) -> str:
        return self.training.name

    def summary(self) -> dict[str, Any]:
        figures = self.record.summary(self.path)
        effort = {"training_s": self.seconds, "budget_s": self.training.seconds}
        effort |= self.usage.summary() if self.usage else {}
        return {"learner": self.name, "improved": self.record.improved, **figures, **effort}


def train(training: Training, workspace: Workspace) -> Trained:
    """The best policy so far is always on disk. A training that has ended is not run again."""
    folder, pool = workspace.folder, workspace.pool
    training = training.sized_to_budget(pool.workers, folder.snapshot(f"pace_{training.name}"))
    files, finished = training.files, folder.snapshot(f"trained_{training.label}")
    if saved := finished.load():
        path = (folder.path / files.policy).with_name(saved["file"])
        record = training.restored(saved["selected"])  # this key holds the record's `state()`
        usage = Usage(*saved["usage"]) if saved.get("usage") else None
        return Trained(training, record, path, saved["seconds"], usage)

    started_s, recorded, watched = time.perf_counter(), 0, pool.watch()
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
                    best.write(folder.path / files.checkpoint)

        record = training.run(pool, report, folder.snapshot(files.snapshot))
        report(1, record)
    if (usage := watched()) and usage.workers > 1:
        log.info("Trained %s. %s", training.label, usage.sentence())
    if best := record.policy_file():
        path = best.write(folder.path / files.policy)
    else:  # it was resumed from a release whose snapshots left the policy in its own file
        [path] = folder.path.glob(f"{files.policy}.*")
    seconds = max(time.perf_counter() - started_s, record.history[-1].get("seconds", 0))
    finished.save(
        {"file": path.name, "selected": record.state(), "seconds": seconds, "usage": usage}
    )
    folder.discard(files.snapshot)
    return Trained(training, record, path, seconds, usage)
