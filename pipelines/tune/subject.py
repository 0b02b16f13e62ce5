"""What can be tuned. Each problem's `tuning.py` names a subclass of `Subject` as `TUNING`."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from cluster import Pool
from cluster.devices import Device
from data import Settings
from data.snapshots import Snapshot
from pipelines.run_folder import RunFolder
from rl.learner_settings import merged


class PolicyFile(NamedTuple):
    """A file's bytes, in a form that a snapshot can hold."""

    suffix: str
    content: np.ndarray

    @classmethod
    def of(cls, save: Callable[[Path], None], suffix: str) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            save(path := Path(folder, f"policy{suffix}"))
            return cls(suffix, np.fromfile(path, np.uint8))

    def path_in(self, folder: str | Path) -> Path:
        return Path(folder, "policy").with_suffix(self.suffix)


# The share of the work that is done, the cost, and the policy that has this cost.
Report = Callable[[float, float, PolicyFile | None], None]


class Subject(ABC):
    """One learner on one problem. It carries all its data, since a trial may be on any node."""

    meaning: str  # of the cost
    has_policy = True
    base: Any  # the settings that a trial changes

    def __init__(self, table: Any, name: str, seed: int) -> None:
        """Reads and checks the input in the problem's table. It needs no Ray."""
        self.table, self.name, self.seed = table, name, seed

    def prepare(self, pool: Pool, folder: RunFolder) -> None:  # noqa: B027
        """Makes what all trials share, such as a data set."""

    def check(self, settings: Any) -> None:  # noqa: B027
        """On the driver, refuses settings that do not fit the problem."""

    @abstractmethod
    def may_change(self, key: str) -> bool:
        """Whether training can go on from a snapshot that had another value for this dotted key."""

    @abstractmethod
    def train(self, settings: Any, device: Device, snapshot: Snapshot, report: Report) -> None:
        """Offers its state to `snapshot` before each report. Only the last has a share of 1."""

    @abstractmethod
    def table_with(self, settings: Any) -> Settings:
        """The problem's table that trains and tests these settings."""

    def settings_with(self, values: Mapping[str, Any]) -> Any:
        """`values` may be nested, have dotted keys such as `network.hidden`, and be NumPy's."""
        return self.base.checked(merged(self.base.model_dump(), _plain(values)), "tune.space")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        nested = (
            reduce(lambda inner, key: {key: inner}, reversed(dotted.split(".")), _plain(each))
            for dotted, each in value.items()
        )
        return merged(*nested)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
