"""What a sweep tunes: one learner on one problem."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from cluster import Pool
from cluster.devices import Device
from data import InputError, Settings
from data.snapshots import Snapshot
from pipelines.study.description import Description
from pipelines.study.settings import StudySettings
from pipelines.study.training import Training
from pipelines.study.workspace import Workspace
from rl.learner_settings import merged
from rl.record import PolicyFile, TrainingRecord

# The share of the work that is done, the cost, and the policy that has this cost.
Report = Callable[[float, float, PolicyFile | None], None]


class Subject:
    """It carries all of its data when it is pickled, since a trial may run on any node."""

    def __init__(self, problem: Description[Any], name: str) -> None:
        self._problem, self.name, self.seed = problem, name, problem.seed
        self._table: StudySettings = problem.settings
        self._training = self._training_of(self._table.learner_of(name))
        self._training.check()

    def prepare(self, workspace: Workspace) -> None:
        """Makes what all trials share, such as a data set, a tuned baseline or a budget."""
        self._problem.prepare(workspace)
        self._problem = self._problem.portable()
        self._training = self._training_of(self.base).sized(1, workspace.snapshot("pace"))

    @property
    def base(self) -> Settings:
        """The settings that a trial changes."""
        return self._training.settings

    @property
    def meaning(self) -> str:
        return self._training.cost_meaning

    @property
    def has_policy(self) -> bool:
        return self._training.has_policy

    def may_change(self, key: str) -> bool:
        return self._training.may_change(key)

    def check(self, settings: Settings) -> None:
        """On the driver, refuses settings that do not fit the problem."""
        self._training.with_settings(settings).check()

    def train(self, settings: Settings, device: Device, snapshot: Snapshot, report: Report) -> None:
        """Only the last report has a share of 1."""

        def report_unfinished(share: float, record: TrainingRecord) -> None:
            if share < 1:
                report(share, record.cost, record.policy_file())

        training = self._training.with_settings(settings).as_trial(device)
        record = training.run(Pool(), report_unfinished, snapshot)
        report(1, record.cost, record.policy_file())

    def table_with(self, settings: Settings) -> StudySettings:
        """The problem's table that trains and tests these settings."""
        return self._table.training_only(self.name, settings)

    def settings_with(self, values: Mapping[str, Any]) -> Settings:
        """`values` may be nested, have dotted keys such as `network.hidden`, and be NumPy's."""
        return self.base.checked(merged(self.base.model_dump(), _plain(values)), "tune.space")

    def _training_of(self, settings: Settings) -> Training:
        trainings = self._problem.trainings(self.name, settings)
        if len({each.dataset for each in trainings}) > 1:
            raise InputError("a sweep takes one data set, and the config's datasets are several")
        return trainings[0]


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
