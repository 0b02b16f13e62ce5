"""What a sweep tunes: one learner on one problem."""

from collections.abc import Callable, Mapping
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

# Called with the share of the work that is done, the best cost so far, and the policy that has it.
TrialReport = Callable[[float, float, PolicyFile | None], None]


class Subject:
    """The learner called `name`, on a problem. Every trial trains it with other settings.

    After `prepare`, a pickle of it holds all of its data, since a trial may run on any node.
    """

    def __init__(self, problem: Description[Any], name: str) -> None:
        self.name = name
        self.seed = problem.seed
        self._problem = problem
        self._table: StudySettings = problem.settings
        self._training = self._training_of(self._table.learner_of(name))
        self._training.check()

    def prepare(self, workspace: Workspace) -> None:
        """Make what all trials share, such as a data set, a tuned baseline or a budget."""
        self._problem.prepare(workspace)
        self._problem = self._problem.portable()
        self._training = self._training_of(self.base).sized_to_budget(1, workspace.snapshot("pace"))

    @property
    def base(self) -> Settings:
        """The settings that a trial changes."""
        return self._training.settings

    @property
    def cost_meaning(self) -> str:
        """What a trial's cost measures, in words for the report."""
        return self._training.cost_meaning

    @property
    def has_policy(self) -> bool:
        return self._training.has_policy

    def may_change(self, key: str) -> bool:
        """Whether training can go on from a snapshot that had another value for this setting."""
        return self._training.may_change(key)

    def fault_in(self, values: Mapping[str, object]) -> InputError | None:
        """Why a trial cannot have these values, or None if it can. This does no training."""
        try:
            self._training.with_settings(self.settings_with(values)).check()
        except InputError as error:
            return error
        return None

    def train(
        self, settings: Settings, device: Device, snapshot: Snapshot, report: TrialReport
    ) -> None:
        """Train one trial in this process. The last report, and no other, has a share of 1."""

        def report_unfinished(share: float, record: TrainingRecord) -> None:
            if share < 1:
                report(share, record.cost, record.policy_file())

        training = self._training.with_settings(settings).as_trial(device)
        record = training.run(Pool(), report_unfinished, snapshot)
        report(1, record.cost, record.policy_file())

    def table_with(self, settings: Settings) -> StudySettings:
        """The problem's table of a config that trains and tests just these settings."""
        return self._table.training_only(self.name, settings)

    def settings_with(self, values: Mapping[str, object]) -> Settings:
        """The base settings with a trial's values in their place.

        `values` may be nested or have dotted keys such as `network.hidden`, and may be NumPy's.
        """
        return self.base.checked(merged(self.base.model_dump(), _plain(values)), "tune.space")

    def _training_of(self, settings: Settings) -> Training:
        trainings = self._problem.trainings(self.name, settings)
        if len({each.dataset for each in trainings}) > 1:
            raise InputError("a sweep takes one data set, and the config's datasets are several")
        return trainings[0]


def _plain(value: object) -> Any:
    """In plain Python types, with dotted keys nested: `{"a.b": 1}` gives `{"a": {"b": 1}}`."""
    if isinstance(value, Mapping):
        return merged(*(_nested(key, _plain(each)) for key, each in value.items()))
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value


def _nested(dotted_key: str, value: object) -> dict[str, object]:
    first, dot, rest = dotted_key.partition(".")
    return {first: _nested(rest, value) if dot else value}
