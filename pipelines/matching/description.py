"""Matching, as the study sees it."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from data import Settings
from matching import Dataset, MatrixTraining, Outcomes, PaperTraining
from matching.methods import network_of, solver
from pipelines.matching.evaluation import Evaluation
from pipelines.matching.experiment import MatchingExperiment, columns_of
from pipelines.matching.generation import Sources, generate_dataset, read_sources
from pipelines.matching.section import matching_section
from pipelines.matching.settings import MatchingSettings
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_folder import RunFolder
from pipelines.study.description import Description
from pipelines.study.findings import Findings
from pipelines.study.network_training import NetworkTraining
from pipelines.study.training import Trained, Training
from pipelines.study.workspace import Workspace

if TYPE_CHECKING:
    from matching.networks import FleetTask

INSTANCES_FOLDER = "matching_instances"


class MatchingDescription(Description[MatchingSettings]):
    """A run generates its own data set. The commands take ones that `generate` has made.

    Args:
        datasets: Networks train on all of them, and methods are tested on the first.
        models: For an evaluation, the files of trained networks. Nothing is then trained.
    """

    SETTINGS = MatchingSettings

    def __init__(
        self,
        settings: MatchingSettings,
        seed: int,
        datasets: Sequence[Dataset] = (),
        models: Mapping[str, Path] | None = None,
    ) -> None:
        super().__init__(settings, seed)
        self._datasets, self._models = datasets, models
        self._sources: Sources | None = None if datasets else read_sources(settings, seed)
        for method in settings.methods if models is not None else ():
            solver(method, (models or {}).get(network_of(method) or ""))  # refuses a bad file

    def prepare(self, workspace: Workspace) -> None:
        if self._sources:
            folder = workspace.folder.path / INSTANCES_FOLDER
            self._datasets = [generate_dataset(self._sources, workspace.pool, folder)]
            self._sources = None

    def trainings(self, name: str, learner: Settings) -> list[Training]:
        if self._models is not None:
            return []
        return [NetworkTraining(name, cast(MatrixTraining, learner), self._task, self.seed)]

    def experiments(
        self, trained: Sequence[Trained], workspace: Workspace
    ) -> list[MatchingExperiment]:
        models = self._models or {each.name: each.path for each in trained}
        return [MatchingExperiment(self._datasets[0], self.settings.methods, models)]

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        if workspace.run_folder:
            figures = Evaluation(findings[0].test).results.values()
            workspace.folder.write_rows("matching_test", list(map(vars, figures)))
        return matching_section(findings[0])

    def portable(self) -> Self:
        whole = copy.copy(self)
        whole._datasets = [each.portable() for each in self._datasets]
        return whole

    @classmethod
    def results_of_first_release(
        cls, settings: MatchingSettings, folder: RunFolder
    ) -> Results | None:
        if not (records := folder.snapshot("matching_test").load()):
            return None
        test, tables = Dataset.open(folder.path / INSTANCES_FOLDER).benchmark("test"), []
        for method, record in zip(settings.methods, records, strict=False):
            if not isinstance(record, str):  # which says why the method could not run
                outcomes, us_each, alone_us = record
                columns = columns_of(test, Outcomes(**outcomes), us_each / 1e6, alone_us / 1e6)
                labels = {"method": method, "seed": 0, "instance": np.arange(len(test.matrices))}
                tables.append(Results.of(dataset=MatchingExperiment.name, **labels, **columns))
        return Results.joined(tables)

    def _task(self, settings: MatrixTraining | PaperTraining) -> "FleetTask":
        from matching.networks import FleetTask  # which loads torch

        return FleetTask(self._datasets, settings)
