"""Training by a learner of `rl`, which sees its problem only through an interface."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

from cluster import Pool
from cluster.devices import Device
from data import random_seed
from data.snapshots import Snapshot
from pipelines.study.pace import learner_changes
from pipelines.study.training import OnCheckpoint, Training
from rl import LearnerSettings, Selection
from rl.record import PolicyFile
from rl.selection import Selected
from sim.decisions import DecisionProblem
from sim.decisions.values import ValueProblem


@dataclass
class PolicyTraining(Training):
    name: str
    settings: LearnerSettings
    task: DecisionProblem | ValueProblem
    dataset: str = field()  # `field` takes away the default that it would inherit
    run_seed: int
    training_seed: int = 0  # counts the repeats of one learner on one data set

    rule_in_place_of_imitation: bool = False
    """Whether to save a rule itself when training fails to improve on it.

    A new network usually starts with weights that imitate one of the problem's rules, so that it
    picks what that rule picks (see `rl.first_network`). If training then finds nothing better, the
    rule's formula is a simpler file for the same policy.
    """

    start_file: PolicyFile | None = None
    """What `start_from` holds, for a node that lacks the file."""

    step_word = "rounds"

    def __post_init__(self) -> None:
        self.method, self.steps = self.settings.method, self.settings.steps
        self.seconds = self.settings.seconds
        if self.settings.start_from and self.settings.start_from.is_file():
            self.start_file = self.start_file or PolicyFile.read(self.settings.start_from)

    @property
    def label(self) -> str:
        return f"{self.name}_{self.dataset.replace(' ', '-')}_{self.training_seed}"

    @property
    def hardware(self) -> tuple[Device, int]:
        return self.settings.hardware

    def check(self) -> None:
        self.settings.check(self.task)

    def sized_to_budget(self, workers: int, snapshot: Snapshot) -> Self:
        if not (isinstance(self.task, DecisionProblem) and self.task.pace):
            return self
        if (changes := snapshot.load()) is None:
            snapshot.save(changes := learner_changes(self.settings, self.task, workers))
        return replace(self, settings=self.settings.override(**changes))

    def run(self, pool: Pool, report: OnCheckpoint, snapshot: Snapshot) -> Selection:
        def progress(step: int, selection: Selection) -> None:
            report(step / self.steps, selection)

        seed = random_seed(self.run_seed, "training", self.training_seed)
        with self._settings_on_this_node() as settings:
            selection = settings.train(self.task, pool, seed, progress, snapshot)
        if self.rule_in_place_of_imitation and not selection.improved:
            assert isinstance(self.task, DecisionProblem)
            if selection.began_as and selection.began_as in self.task.rules:
                selection.policy = self.task.rule(selection.began_as)
        return selection

    def restored(self, state: dict[str, Any]) -> Selected[Any]:
        """A `Selected` is the result of a `Selection`, without its validation instances.

        It has no policy here, since that is already saved in the run folder.
        """
        return Selected(None, self.task.objective, **state)

    @property
    def cost_meaning(self) -> str:
        cost, baseline = self.task.objective.cost, self.task.objective.baseline
        return f"the {'fall' if cost.is_gain else 'change'} in {cost.words} against {baseline} (%)"

    def may_change(self, key: str) -> bool:
        return self.settings.may_change(key)

    def as_trial(self, device: Device) -> Self:
        # The key `learners` is RLlib's: the number of processes that take gradient steps.
        hardware = {"device": device, "learners": 1}
        keys = type(self.settings).model_fields
        changes = {key: value for key, value in hardware.items() if key in keys}
        return replace(self, settings=self.settings.override(**changes))

    def with_settings(self, settings: Any) -> Self:
        is_same_start = settings.start_from == self.settings.start_from
        return replace(
            self, settings=settings, start_file=self.start_file if is_same_start else None
        )

    @contextmanager
    def _settings_on_this_node(self) -> Iterator[LearnerSettings]:
        path = self.settings.start_from
        if not (path and self.start_file) or self.start_file.is_at(path):
            yield self.settings
            return
        with self.start_file.on_disk() as copy:
            yield self.settings.override(start_from=copy)
