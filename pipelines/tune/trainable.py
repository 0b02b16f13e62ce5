"""The functions that Ray Tune runs as trials. Importing this module loads Ray.

`sweep_trial` serves `heuray tune`, and keeps its state in the run folder. `checkpointed_trial`
serves a user's own `Tuner`, and keeps its state in Tune's checkpoints.
"""

import json
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray import tune

from cluster import Pool, process_state
from cluster.devices import Device, cuda_fault
from cluster.shipping import shipped
from cluster.worker import Worker
from data import InputError
from data.snapshots import Snapshot, SnapshotStore
from pipelines.config import RunConfig
from pipelines.registry import description_of
from pipelines.run_folder import RunFolder
from pipelines.study.workspace import Workspace
from pipelines.tune.subject import Subject
from pipelines.tune.trial import (
    METRIC,
    TIME,
    WORKER,
    Values,
    policy_snapshot_name,
    training_snapshot_name,
)
from rl.record import PolicyFile

# The files of a Tune checkpoint, beside the policy.
SETTINGS = "settings.json"
SNAPSHOT = "snapshot.npz"

Trainable = Callable[[dict[str, Any]], None]


@process_state.restored()
def trainable(stage: str, learner: str, config: RunConfig | None = None) -> Trainable:
    """A learner as a function for your own `tune.Tuner`.

    Call it inside `cluster.connect()`, or on a Ray that you have started.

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
    """Wrap a function so that it runs on any node, and its data is sent once, not per trial."""

    def trial(values: dict[str, Any], function: Trainable) -> None:
        function(values)

    return tune.with_parameters(trial, function=shipped(function))


def checkpointed_trial(values: Values, subject: Subject) -> None:
    """A trial of a user's `Tuner`. Each report has a checkpoint, from which a trial can go on."""
    settings = subject.settings_with(values)
    plain_settings = settings.model_dump(mode="json")
    files = _CheckpointFiles()
    if checkpoint := tune.get_checkpoint():
        with checkpoint.as_directory() as folder:
            files.update({path.name: path.read_bytes() for path in Path(folder).iterdir()})
        for key in _changed_keys(json.loads(files[SETTINGS]), plain_settings):
            if not subject.may_change(key):
                raise InputError(f"a trial cannot go on from a checkpoint with another {key}")
    files[SETTINGS] = json.dumps(plain_settings).encode()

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
    config: dict[str, Any], subject: Subject, store: SnapshotStore, every_s: float
) -> None:
    """A trial of a sweep, given by its `number` and `values`. It pauses at `until_pct`.

    Its snapshots and its policy go to the driver's `store`, so that the nodes need share no disk.
    """
    number = config["number"]
    snapshot = _PausableSnapshot(store, training_snapshot_name(number), every_s)

    def report(share: float, cost: float, policy: PolicyFile | None) -> None:
        done_pct = 100 * share
        is_at_rung = config["until_pct"] <= done_pct < 100
        if share == 1 and policy:
            Snapshot(store, policy_snapshot_name(number)).save(policy)
        if is_at_rung:
            snapshot.save_latest()
        try:
            tune.report({TIME: done_pct, METRIC: cost})
        except SystemExit as stop:
            raise _StoppedByTune(stop.code) from None
        if is_at_rung:
            raise _AtRungError

    tune.report({WORKER: list(Worker().location())})  # for the message, should it crash
    try:
        subject.train(subject.settings_with(config["values"]), _device(), snapshot, report)
    except _AtRungError:
        pass
    except _StoppedByTune:
        raise
    except SystemExit as stop:  # Tune would take `exit(0)` for the end of the trial's work
        raise RuntimeError(
            f"the trial's code, such as a simulator of your own, called exit({stop.code!r})"
        ).with_traceback(stop.__traceback__) from None


class _AtRungError(Exception):
    """Leaves the training of a trial that must wait for the rest of its population."""


class _StoppedByTune(SystemExit):
    """The exit by which `tune.report` stops a trial, as opposed to an exit in the user's code."""


class _CheckpointFiles(dict[str, bytes]):
    """The content of each file of a checkpoint, by name. It is a `SnapshotStore`."""

    def read(self, name: str) -> bytes | None:
        return self.get(name)

    def write(self, name: str, content: bytes) -> None:
        self[name] = content


class _PausableSnapshot(Snapshot):
    """Remembers the state that training last offered, so that a pause can save it at any time."""

    _latest_state: Callable[[], object] | None = None

    def save_if_due(self, state: Callable[[], object]) -> None:
        self._latest_state = state
        super().save_if_due(state)

    def save_latest(self) -> None:
        if self._latest_state:
            self.save(self._latest_state())


def _changed_keys(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    """The dotted keys of the settings that differ."""
    for key, value in now.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            yield from (f"{key}.{inner}" for inner in _changed_keys(before[key], value))
        elif value != before.get(key):
            yield key


def _device() -> Device:
    """The GPU, if Tune has given this trial one that torch can use."""
    return "cuda" if ray.get_gpu_ids() and not cuda_fault() else "cpu"
