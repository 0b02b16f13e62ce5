"""Truck dispatch, as the study sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from data import Settings, read_table
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_folder import RunFolder
from pipelines.study.decisions.experiment import DecisionExperiment
from pipelines.study.description import Description
from pipelines.study.findings import Findings
from pipelines.study.policy_training import PolicyTraining
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from pipelines.terminal.catalogue import BASELINE, REFERENCE, SEARCH, Catalogue
from pipelines.terminal.checks import check_sample
from pipelines.terminal.learners import TerminalKeys
from pipelines.terminal.section import terminal_section
from pipelines.terminal.settings import TerminalSettings
from rl import LearnerSettings
from rl.iteration.training import PolicyIteration
from sim.decisions.problem import Runnable
from sim.terminal.engine.metrics import METRICS
from sim.terminal.generator import dataset, variants

VALIDATION_INSTANCES = 50
# The title in a run folder's metrics of each column of `Results` that identifies a row.
METRICS_TITLES = {"policy": "method", "training_seed": "seed", "instance": "instance"}


@dataclass
class TerminalExperiment(DecisionExperiment):
    catalogue: Catalogue

    needed_columns = ("detour_s",)

    def policy(self, name: str) -> Runnable:
        return self.catalogue.entrant(name)

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[Runnable]]:
        """A network of policy iteration also takes part as the guide of a search."""
        methods = super().methods(trained)
        for each in trained:
            if self.has_validation and isinstance(each.training.settings, PolicyIteration):
                guided = self.policy(f"{each.path}{SEARCH}")
                methods.setdefault(each.name + SEARCH, []).append(guided)
        return methods

    def check(self, methods: Mapping[str, Sequence[Runnable]], workspace: Workspace) -> None:
        problem = self.catalogue.problem
        check_sample(methods, problem, self.test_instances, self.seed, workspace.pool)

    def may_be_chosen(self, method: str) -> bool:
        return method != REFERENCE


class TerminalDescription(Description[TerminalSettings]):
    SETTINGS = TerminalSettings

    def __init__(self, settings: TerminalSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._catalogues = [Catalogue(problem, seed) for problem in settings.problems()]
        for catalogue in self._catalogues:
            for name in settings.policies:
                catalogue.check(name)

    def trainings(self, name: str, learner: Settings) -> list[PolicyTraining]:
        only = cast(TerminalKeys, learner).train_on
        return [
            PolicyTraining(name, cast(LearnerSettings, learner), each, each.name, self.seed, repeat)
            for each in (catalogue.problem for catalogue in self._catalogues)
            if not only or each.name in only
            for repeat in range(self.settings.training_seeds)
        ]

    def experiments(
        self, trained: Sequence[Trained], workspace: Workspace
    ) -> list[TerminalExperiment]:
        experiments = []
        for catalogue in self._catalogues:
            home = catalogue.problem.name
            experiments.append(self._experiment(catalogue, self.settings.policies, home))
            if not self.settings.scalability:
                continue
            for name in variants(home):
                variant = self._experiment(Catalogue(dataset(name), self.seed), (), home)
                variant.name = f"{name}_from_{home}".replace(" ", "-")
                variant.has_validation = False
                experiments.append(variant)
        return experiments

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        if workspace.run_folder:
            for each in findings:
                columns = {title: each.test[name] for title, name in METRICS_TITLES.items()}
                metrics = columns | {name: each.test[name] for name in METRICS}
                workspace.folder.write_metrics(f"test_{each.experiment.name}", metrics)
        return terminal_section(findings, self.seed)

    @classmethod
    def results_of_first_release(cls, settings: TerminalSettings, folder: RunFolder) -> Results:
        tests = []
        for path in sorted(folder.path.glob("metrics/test_*.parquet")):
            table = read_table(path, [*METRICS_TITLES, *METRICS])
            columns: dict[str, Any] = {name: table.numbers(name) for name in METRICS}
            columns |= {name: table.text(title) for title, name in METRICS_TITLES.items()}
            columns |= {"dataset": path.stem.removeprefix("test_"), "cost": columns["crane_idle_s"]}
            tests.append(Results.of(feasible=True, seconds=np.nan, **columns))
        return Results.joined(tests)

    def _experiment(
        self, catalogue: Catalogue, policies: Sequence[str], trained_on: str
    ) -> TerminalExperiment:
        tests = self.settings.test_instances
        counts = tests, min(VALIDATION_INSTANCES, tests)
        experiment = TerminalExperiment(
            catalogue.problem, [BASELINE, *policies], *counts, self.seed, catalogue
        )
        experiment.name = catalogue.problem.name.replace(" ", "-")
        experiment.trained_on = trained_on
        return experiment
