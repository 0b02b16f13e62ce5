"""What the study needs to know about matching: what to train and test, and how to report it."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict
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
    """Trains the networks that the settings' methods need, and compares those methods.

    Args:
        datasets: Networks train on all of them, and methods are tested on the first. With none,
            as in `heuray run`, a data set is generated from the settings.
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
        self._datasets = datasets
        self._models = models
        self._sources: Sources | None = None if datasets else read_sources(settings, seed)
        if models is not None:
            for method in settings.methods:
                network = network_of(method)
                solver(method, models.get(network) if network else None)  # refuses a bad file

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
            workspace.folder.write_rows("matching_test", [asdict(each) for each in figures])
        return matching_section(findings[0])

    def portable(self) -> Self:
        whole = copy.copy(self)
        whole._datasets = [each.portable() for each in self._datasets]
        return whole

    @classmethod
    def results_of_first_release(
        cls, settings: MatchingSettings, folder: RunFolder
    ) -> Results | None:
        records = folder.snapshot("matching_test").load()
        if not records:
            return None
        test = Dataset.open(folder.path / INSTANCES_FOLDER).benchmark("test")
        tables = []
        for method, record in zip(settings.methods, records, strict=False):
            if isinstance(record, str):  # it says why the method could not run
                continue
            outcomes, us_each, alone_us = record
            columns = columns_of(test, Outcomes(**outcomes), us_each / 1e6, alone_us / 1e6)
            labels = {"method": method, "seed": 0, "instance": np.arange(len(test.matrices))}
            tables.append(Results.of(dataset=MatchingExperiment.name, **labels, **columns))
        return Results.joined(tables)

    def _task(self, settings: MatrixTraining | PaperTraining) -> "FleetTask":
        from matching.networks import FleetTask  # imported late, because it imports torch

        return FleetTask(self._datasets, settings)
