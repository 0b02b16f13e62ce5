"""A subject as a function that Ray Tune can run. Importing this module loads Ray."""

import json
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray import tune

from cluster import Pool, process_state
from cluster.devices import Device, cuda_fault
from cluster.shipping import shipped
from data import InputError
from data.snapshots import Snapshot, SnapshotStore
from pipelines.config import RunConfig
from pipelines.registry import description_of
from pipelines.run_folder import RunFolder
from pipelines.study.workspace import Workspace
from pipelines.tune.subject import Subject
from pipelines.tune.trial import METRIC, TIME
from rl.record import PolicyFile

SETTINGS, SNAPSHOT = "settings.json", "snapshot.npz"  # in a checkpoint, beside the policy

Trainable = Callable[[dict[str, Any]], None]


@process_state.restored()
def trainable(stage: str, learner: str, config: RunConfig | None = None) -> Trainable:
    """For your own `tune.Tuner`, inside `cluster.connect()` or on a Ray that you have started.

    Args:
        stage: The problem, such as `terminal`, or `own` for the file that the config names.
        learner: One of that problem's table, or a built-in one.
        config: It gives the problem's input, the learner's base settings and the seed.

    Returns:
        A function whose values, nested or with dotted keys, change the learner's settings. It
        reports `cost`, which is measured on validation and is better when lower, and
        `progress_pct`. Each report has a checkpoint with the best policy so far, and a trial goes
        on from the checkpoint that Tune hands it.
    """
    config = config or RunConfig()
    subject = Subject(description_of(stage)(config.table(stage), config.seed), learner)
    with tempfile.TemporaryDirectory() as folder:
        subject.prepare(Workspace(Pool(), RunFolder(Path(folder), config.seed)))
    return as_trainable(partial(checkpointed_trial, subject=subject))


def as_trainable(function: Trainable) -> Trainable:
    """One that runs on any worker, and whose data travels through the object store."""

    def trial(values: dict[str, Any], function: Trainable) -> None:
        function(values)

    return tune.with_parameters(trial, function=shipped(function))


def checkpointed_trial(values: dict[str, Any], subject: Subject) -> None:
    settings, files = subject.settings_with(values), _Files()
    now = settings.model_dump(mode="json")
    if handed := tune.get_checkpoint():
        with handed.as_directory() as folder:
            files.update({path.name: path.read_bytes() for path in Path(folder).iterdir()})
        for key in _changed_keys(json.loads(files[SETTINGS]), now):
            if not subject.may_change(key):
                raise InputError(f"a trial cannot go on from a checkpoint with another {key}")
    files[SETTINGS] = json.dumps(now).encode()

    def report(share: float, cost: float, policy: PolicyFile | None) -> None:
        metrics = {TIME: 100 * share, METRIC: cost}
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            if policy:
                policy.write(Path(folder, "policy"))
            try:
                tune.report(metrics, checkpoint=tune.Checkpoint.from_directory(folder))
            except RuntimeError as error:  # this node cannot reach the Tuner's storage_path
                warnings.warn(f"Trials on this node keep no checkpoint: {error}", stacklevel=1)
                tune.report(metrics)

    subject.train(settings, _device(), Snapshot(files, SNAPSHOT), report)


def sweep_trial(
    trial: dict[str, Any], subject: Subject, store: SnapshotStore, every_s: float
) -> None:
    """Its snapshots and its policy go to the driver, so that nodes need share no disk."""
    snapshot = _HeldSnapshot(store, f"trial_{trial['number']}", every_s)

    def report(share: float, cost: float, policy: PolicyFile | None) -> None:
        if share == 1 and policy:
            Snapshot(store, f"policy_{trial['number']}").save(policy)
        if is_at_rung := trial["until_pct"] <= 100 * share < 100:
            snapshot.save_offered()
        tune.report({TIME: 100 * share, METRIC: cost})
        if is_at_rung:
            raise _AtRungError

    with suppress(_AtRungError):
        subject.train(subject.settings_with(trial["values"]), _device(), snapshot, report)


class _AtRungError(Exception):
    pass


class _Files(dict[str, bytes]):
    """Those of a checkpoint, as a snapshot's store."""

    def read(self, name: str) -> bytes | None:
        return self.get(name)

    def write(self, name: str, content: bytes) -> None:
        self[name] = content


class _HeldSnapshot(Snapshot):
    """Can save the state that was last offered, even if that was not due."""

    _offered: Callable[[], Any] | None = None

    def save_if_due(self, state: Callable[[], Any]) -> None:
        self._offered = state
        super().save_if_due(state)

    def save_offered(self) -> None:
        if self._offered:
            self.save(self._offered())


def _changed_keys(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key, value in now.items():
        if isinstance(value, dict) and isinstance(then.get(key), dict):
            yield from (f"{key}.{inner}" for inner in _changed_keys(then[key], value))
        elif value != then.get(key):
            yield key


def _device() -> Device:
    return "cuda" if ray.get_gpu_ids() and not cuda_fault() else "cpu"
