"""A subject as a function that Ray Tune can run. Importing this module loads Ray."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray import tune

from cluster import Pool, process_state
from cluster.devices import cuda_fault
from cluster.shipping import shipped
from data.snapshots import Snapshot, SnapshotStore
from pipelines.config import RunConfig
from pipelines.tune.subjects import Subject, changed, prepare_subject

METRIC, TIME = "cost", "progress_pct"

Trainable = Callable[[dict[str, Any]], None]


@process_state.restored()
def trainable(stage: str, learner: str, config: RunConfig | None = None) -> Trainable:
    """For your own `tune.Tuner`, inside `cluster.connect()` or on a Ray that you have started.

    A trial's values change the learner's settings. It reports `cost`, which is measured on
    validation and is better when lower, and `progress_pct`.
    """
    with tempfile.TemporaryDirectory() as folder:
        subject = prepare_subject(config or RunConfig(), stage, learner)(Pool(), Path(folder))
    return as_trainable(partial(_with_values, subject=subject))


def as_trainable(function: Trainable) -> Trainable:
    """One that runs on any worker, and whose data travels through the object store."""

    def trial(values: dict[str, Any], function: Trainable) -> None:
        function(values)

    return tune.with_parameters(trial, function=shipped(function))


def _with_values(values: dict[str, Any], subject: Subject) -> None:
    _train(subject, values, Snapshot())


def numbered_trial(
    trial: dict[str, int],
    subject: Subject,
    values: list[dict[str, Any]],
    store: SnapshotStore,
    every_s: float,
) -> None:
    number = trial["number"]
    _train(subject, values[number], Snapshot(store, f"trial_{number}", every_s))


def _train(subject: Subject, values: dict[str, Any], snapshot: Snapshot) -> None:
    def report(share: float, cost: float) -> None:
        tune.report({TIME: 100 * share, METRIC: cost})

    has_gpu = ray.get_gpu_ids() and not cuda_fault()
    subject.train(changed(subject.base, values), "cuda" if has_gpu else "cpu", snapshot, report)
