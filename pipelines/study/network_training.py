"""Training of a problem's own torch network, such as a pointer network, by `rl.trainer`."""

import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cluster import Pool
from cluster.devices import Device
from data.snapshots import Snapshot
from data.training_settings import TrainingSettings
from pipelines.numbers import percent
from pipelines.study.network_devices import place_network
from pipelines.study.training import OnCheckpoint, Training, TrainingFiles
from rl.record import Figures, PolicyFile, TrainingRecord

if TYPE_CHECKING:
    from rl.trainer import Checkpoint, TrainingTask

# A snapshot's arrays depend on these, and so does the length of the work.
FIXED_KEYS = ("method", "width", "depth", "activation", "loss", "steps", "validation_instances")


@dataclass
class NetworkRecord(TrainingRecord):
    """The checkpoints of a network, as measured on validation instances.

    Each has `gap_pct`, its gap to the optimum. A matching network also has `short_pct`: the share
    of instances on which its plan falls short, which means that it breaks a constraint, or serves
    or charges fewer than the optimum does.
    """

    greedy: Figures  # the greedy rule's, on the same validation instances
    history: list[Figures] = field(default_factory=list)
    file: PolicyFile | None = None
    began_as: str | None = "its random first weights"

    @property
    def best(self) -> Figures:  # type: ignore[override]
        return min(self.history, key=_distance_from_optimum)

    @property
    def cost(self) -> float:
        return _distance_from_optimum(self.best)

    def policy_file(self) -> PolicyFile | None:
        return self.file

    def latest(self) -> str:
        return f"validation gap {self.history[-1]['gap_pct']:.2f}%"

    def verdict(self) -> str:
        return (
            f"On validation, the checkpoint of step {self.best['step']:,} has "
            f"{_in_words(self.best)}. The greedy rule has {_in_words(self.greedy)}."
        )

    def summary(self, path: Path) -> dict[str, Any]:
        validation = {key: self.best[key] for key in self.greedy}
        return {"model": str(path), "best_step": self.best["step"], "validation": validation}

    def state(self) -> dict[str, Any]:
        return {"greedy": self.greedy, "history": self.history}


@dataclass
class NetworkTraining(Training):
    name: str
    settings: TrainingSettings
    task_for: Callable[[Any], "TrainingTask"]  # given the settings; called late, as it loads torch
    seed: int

    def __post_init__(self) -> None:
        self.method, self.steps = self.settings.NETWORK, self.settings.steps

    @property
    def files(self) -> TrainingFiles:
        return TrainingFiles(Path(self.name), Path(self.name), f"network_{self.name}")

    @property
    def hardware(self) -> tuple[Device, int]:
        return self.settings.device, self.settings.workers

    def run(self, pool: Pool, report: OnCheckpoint, snapshot: Snapshot) -> NetworkRecord:
        from rl.trainer import checkpoints

        task = self.task_for(self.settings)
        record, state = _resumed(NetworkRecord(task.baseline_score()), snapshot.load())

        def keep(checkpoint: "Checkpoint") -> None:
            record.history.append({"step": checkpoint.step, **checkpoint.metrics})
            if record.best is record.history[-1]:
                record.file = self._file_of(checkpoint, task)
            snapshot.save_if_due(
                lambda: {"history": record.history, "file": record.file, "state": checkpoint.state}
            )
            report(checkpoint.step / self.steps, record)

        if record.history and record.history[-1]["step"] == self.steps:
            return record
        device, is_remote = place_network(self.settings)
        if is_remote:
            from cluster.training import train_together

            pool.release()
            loop = partial(checkpoints, task.portable(), self.seed, state, device)
            train_together(loop, self.settings.workers, device == "cuda", keep)
        else:
            for checkpoint in checkpoints(task, self.seed, state, device):
                keep(checkpoint)
        return record

    def restored(self, state: dict[str, Any]) -> NetworkRecord:
        return NetworkRecord(**state)

    @property
    def cost_meaning(self) -> str:
        return "the gap, plus the share of any instances that fall short (%)"

    def may_change(self, key: str) -> bool:
        return key not in FIXED_KEYS

    def as_trial(self, device: Device) -> Self:
        return replace(self, settings=self.settings.override(device=device, workers=1))

    def with_settings(self, settings: Any) -> Self:
        return replace(self, settings=settings)

    def _file_of(self, checkpoint: "Checkpoint", task: "TrainingTask") -> PolicyFile:
        from matching.networks import save_network

        about = {"seed": self.seed, **task.origin, "training": self.settings.model_dump()}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "network.safetensors")
            save_network(path, checkpoint.network, about | {"step": checkpoint.step})
            return PolicyFile.read(path)


def _resumed(record: NetworkRecord, saved: Any) -> tuple[NetworkRecord, Any]:
    """The record as a snapshot has it, and the optimiser's state to go on from."""
    match saved:
        case {"history": history, "file": file, "state": state}:
            return replace(record, history=history, file=file and PolicyFile(*file)), state
        case [list(curve), state]:  # how released versions stored a run's training
            history = [{"step": step, **figures} for step, figures in curve]
            return replace(record, history=history), state
        case [least_cost, state, *file]:  # how they stored a sweep's trial, with no curve
            history = [dict.fromkeys(record.greedy, 0.0) | {"step": 0, "gap_pct": least_cost}]
            return replace(record, history=history, file=PolicyFile(*file) if file else None), state
    return record, None


def _distance_from_optimum(figures: Figures) -> float:
    gap_pct = figures["gap_pct"]  # NaN if every plan fell short
    return figures.get("short_pct", 0) + (0 if math.isnan(gap_pct) else gap_pct)


def _in_words(figures: Figures) -> str:
    short = f", short on {percent(figures['short_pct'])}" if "short_pct" in figures else ""
    return f"a gap of {percent(figures['gap_pct'])}{short}"
