"""What the study needs to know about tours: what to train, what to test and how to report it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from data import InputError, Settings
from data.errors import one_of
from data.formats.roads import read_roads
from pipelines.report import Section
from pipelines.study.description import Description
from pipelines.study.findings import Findings
from pipelines.study.network_training import NetworkTraining
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from pipelines.tours.experiment import TourExperiment
from pipelines.tours.section import tour_section
from pipelines.tours.settings import AnyTourTraining, TourSettings
from sim.tours import method_names, tour_solver
from sim.tours.settings import TourTraining

if TYPE_CHECKING:
    from sim.tours.networks import TourTask

MAX_LINKS = 200_000_000  # in the test instances of one kind


class TourDescription(Description[TourSettings]):
    """Trains the networks of the settings, and compares all methods on each kind of instance.

    Args:
        models: The files of networks that were trained before, by name. They are compared too.
    """

    SETTINGS = TourSettings

    def __init__(self, settings: TourSettings, seed: int, models: Mapping[str, Path] = {}) -> None:
        super().__init__(settings, seed)
        if settings.test_instances * settings.nodes**2 > MAX_LINKS:
            raise InputError(f"the test instances of one kind may have {MAX_LINKS:,} links in all")
        self._models = models
        self._check_methods()
        self._roads = read_roads(settings.roads) if settings.roads else None

    def _check_methods(self) -> None:
        if self.settings.learners:  # whose files do not exist yet, so only names can be checked
            known = [*method_names(self.settings.learners), "exact"]
            for method in self.settings.methods or ():
                one_of("method", known)(method)
        else:
            for method in self.settings.methods or method_names(self._models):
                tour_solver(method, self._models, self.seed)  # refuses a bad name or file

    def trainings(self, name: str, learner: Settings) -> list[NetworkTraining]:
        return [NetworkTraining(name, cast(TourTraining, learner), _task, self.seed)]

    def experiments(self, trained: Sequence[Trained], workspace: Workspace) -> list[TourExperiment]:
        models = {**self._models, **{each.name: each.path for each in trained}}
        kinds = list(self.settings.kinds)
        if self._roads:
            kinds.append("roads")
        return [
            TourExperiment(kind, self.settings, self._roads, models, self.seed)
            for kind in dict.fromkeys(kinds)
        ]

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        return tour_section(findings, self.settings.nodes)


def _task(settings: AnyTourTraining) -> "TourTask":
    from sim.tours.networks import TourTask  # imported late, because it imports torch

    return TourTask(settings)
