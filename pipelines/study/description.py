"""What a problem says about itself, so that the study needs to know nothing of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar

from data import Settings
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_folder import RunFolder
from pipelines.study.experiment import Experiment
from pipelines.study.findings import Findings
from pipelines.study.settings import StudySettings
from pipelines.study.training import Trained, Training
from pipelines.study.workspace import Workspace

S = TypeVar("S", bound=StudySettings)


class Description(ABC, Generic[S]):
    """One problem with its settings.

    Before Ray starts, the study calls `trainings` once, only to check the learners' settings. It
    then calls `prepare`, `trainings` again, `experiments` and `report`, in that order.
    """

    SETTINGS: type[S]
    """The class of the problem's settings, which are one table of a config, such as `[rides]`."""

    def __init__(self, settings: S, seed: int) -> None:
        """Reads and checks all input. It needs no Ray and writes nothing, so faults show early."""
        self.settings, self.seed = settings, seed

    def prepare(self, workspace: Workspace) -> None:
        """Does the work that all learners share, such as tuning a baseline. Most have none."""

    @abstractmethod
    def trainings(self, name: str, learner: Settings) -> Sequence[Training]:
        """One for each policy that this learner is to train, such as one for each seed.

        It is called before `prepare` too, to check the learner's settings, so it must be quick.
        """

    @abstractmethod
    def experiments(
        self, trained: Sequence[Trained], workspace: Workspace
    ) -> Sequence[Experiment[Any, Any]]:
        """One for each data set on which the methods are compared."""

    @abstractmethod
    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        """The answer, tables and charts, from the findings of each experiment."""

    def portable(self) -> Self:
        """A copy that needs none of this machine's files, for a sweep's trial on another node."""
        return self

    @classmethod
    def results_of_first_release(cls, settings: S, folder: RunFolder) -> Results | None:
        """Version 0.1.0 stored no table of results. This rebuilds one from what it did store."""
        return None

    def all_trainings(self) -> list[Training]:
        learners = self.settings.to_train().items()
        return [each for name, learner in learners for each in self.trainings(name, learner)]
