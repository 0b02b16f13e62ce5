"""The subject of every problem whose learners are torch networks."""

import math
from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING, Any

from cluster.devices import Device
from data.snapshots import Snapshot
from pipelines.tune.subject import PolicyFile, Report, Subject

if TYPE_CHECKING:
    from rl.trainer import TrainingTask

FIXED = ("method", "width", "depth", "activation", "loss", "steps", "validation_instances")


class NetworkSubject(Subject):
    @abstractmethod
    def task(self, settings: Any) -> "TrainingTask": ...

    def may_change(self, key: str) -> bool:
        return key not in FIXED

    def train(self, settings: Any, device: Device, snapshot: Snapshot, report: Report) -> None:
        from matching.networks import save_network  # which loads torch
        from rl.trainer import checkpoints, distance_from_optimum

        task = self.task(settings.override(workers=1))
        about = {"seed": self.seed, **task.origin, "training": task.settings.model_dump()}
        least, state, *kept = snapshot.load() or (math.inf, None)
        best = PolicyFile(*kept) if kept else None  # a sweep trains a winner without one again
        for checkpoint in checkpoints(task, self.seed, state, device):
            if (cost := distance_from_optimum(checkpoint.metrics)) < least:
                facts = about | {"step": checkpoint.step}
                save = partial(save_network, network=checkpoint.network, about=facts)
                least, best = cost, PolicyFile.of(save, ".safetensors")
            if checkpoint.step < settings.steps:
                snapshot.save_if_due([least, checkpoint.state, *(best or ())].copy)
            report(checkpoint.step / settings.steps, least, best)
