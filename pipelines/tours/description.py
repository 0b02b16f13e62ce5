"""Tours, as the study sees them."""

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
from pipelines.tours.settings import TourSettings, Training
from sim.tours import method_names, tour_solver
from sim.tours.generator import Kind
from sim.tours.settings import TourTraining

if TYPE_CHECKING:
    from sim.tours.networks import TourTask

MAX_LINKS = 200_000_000  # in the test instances of one kind


class TourDescription(Description[TourSettings]):
    """`models` has the files of networks that were trained before, by name."""

    SETTINGS = TourSettings

    def __init__(self, settings: TourSettings, seed: int, models: Mapping[str, Path] = {}) -> None:
        super().__init__(settings, seed)
        if settings.test_instances * settings.nodes**2 > MAX_LINKS:
            raise InputError(f"the test instances of one kind may have {MAX_LINKS:,} links in all")
        if settings.learners:
            known = [*method_names(dict.fromkeys(settings.learners, Path())), "exact"]
            for method in settings.methods or ():
                one_of("method", known)(method)
        else:
            for method in settings.methods or method_names(models):
                tour_solver(method, models, seed)  # refuses a bad name or file
        self._roads, self._models = read_roads(settings.roads) if settings.roads else None, models

    def trainings(self, name: str, learner: Settings) -> list[NetworkTraining]:
        return [NetworkTraining(name, cast(TourTraining, learner), _task, self.seed)]

    def experiments(self, trained: Sequence[Trained], workspace: Workspace) -> list[TourExperiment]:
        models = {**self._models, **{each.name: each.path for each in trained}}
        kinds: list[Kind] = (
            [*self.settings.kinds, "roads"] if self._roads else [*self.settings.kinds]
        )
        return [
            TourExperiment(kind, self.settings, self._roads, models, self.seed)
            for kind in dict.fromkeys(kinds)
        ]

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        return tour_section(findings, self.settings.nodes)


def _task(settings: Training) -> "TourTask":
    from sim.tours.networks import TourTask  # which loads torch

    return TourTask(settings)
