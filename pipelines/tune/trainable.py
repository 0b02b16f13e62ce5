"""A subject as a function that Ray Tune can run. Importing this module loads Ray."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ray import tune

from cluster import Pool
from data.snapshots import Shelf, Snapshot
from pipelines.config import RunConfig
from pipelines.tune.subjects import Subject, changed, prepare_subject

METRIC, TIME = "cost", "progress_pct"

Trainable = Callable[[dict[str, Any]], None]


def trainable(stage: str, learner: str, config: RunConfig | None = None) -> Trainable:
    """For your own `tune.Tuner`, inside `cluster.connect()` or on a Ray that you have started.

    A trial's values change the learner's settings. It reports `cost`, which is measured on
    validation and is better when lower, and `progress_pct`.
    """
    with tempfile.TemporaryDirectory() as folder:
        subject = prepare_subject(config or RunConfig(), stage, learner)(Pool(), Path(folder))
    return tune.with_parameters(_with_values, subject=subject)


def _with_values(values: dict[str, Any], subject: Subject) -> None:
    _train(subject, values, Snapshot())


def numbered_trial(
    trial: dict[str, int],
    subject: Subject,
    values: list[dict[str, Any]],
    shelf: Shelf,
    every_s: float,
) -> None:
    number = trial["number"]
    _train(subject, values[number], Snapshot(shelf, f"trial_{number}", every_s))


def _train(subject: Subject, values: dict[str, Any], snapshot: Snapshot) -> None:
    import ray

    def report(share: float, cost: float) -> None:
        tune.report({TIME: 100 * share, METRIC: cost})

    subject.train(
        changed(subject.base, values), "cuda" if ray.get_gpu_ids() else "cpu", snapshot, report
    )
