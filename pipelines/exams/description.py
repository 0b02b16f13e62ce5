"""Exam timetabling, as the study sees it: every method on every instance, many times."""

from collections.abc import Sequence
from itertools import product
from typing import cast

from data import Settings, random_seed
from pipelines.exams.experiment import ExamExperiment, ExamMeasurement, trial_columns
from pipelines.exams.settings import ExamSettings
from pipelines.exams.solving import Method
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_folder import RunFolder
from pipelines.study.description import Description
from pipelines.study.findings import Findings
from pipelines.study.searches.ranking import ranking_section
from pipelines.study.searches.trials import LoadedMethod
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from rl.search.accept import compiled_acceptance
from sim.exams.engine.search_choice import search_of
from sim.exams.objectives import prices_violations


class ExamDescription(Description[ExamSettings]):
    SETTINGS = ExamSettings

    def __init__(self, settings: ExamSettings, seed: int) -> None:
        super().__init__(settings, seed)
        self._methods = {name: LoadedMethod.of(each) for name, each in settings.methods.items()}
        for each in self._methods.values():
            compiled_acceptance(each.acceptance.accept)  # so that a user's fault shows now
        self._budget = settings.budget
        self._problems = settings.problems(seed)

    def trainings(self, name: str, learner: Settings) -> list[ExamMeasurement]:
        """Only a sweep asks for one, since these methods adapt as they search."""
        method = cast(Method, learner)
        problems = self.settings.problems(random_seed(self.seed, "validation")).values()
        searches = [search_of(problem, method.moves) for problem in problems]
        rounds = self.settings.trials
        return [ExamMeasurement(name, method, self._budget, rounds, self.seed, searches)]

    def experiments(self, trained: Sequence[Trained], workspace: Workspace) -> list[ExamExperiment]:
        trials = self.settings.trials
        return [
            ExamExperiment(name, self._methods, self._budget, trials, self.seed, problem)
            for name, problem in self._problems.items()
        ]

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        objective = list(self._problems.values())[-1].objective
        note = "By the number of valid timetables, and then by their mean cost."
        if prices_violations(objective):
            note = "By mean cost, in which clashes and missing seats are weighed."
        results = Results.joined(each.test for each in findings)
        section = ranking_section(results, "Exam timetabling", objective, note)
        if workspace.run_folder:
            workspace.folder.write_rows("exams", section.summary["results"])
        return section

    @classmethod
    def results_of_first_release(cls, settings: ExamSettings, folder: RunFolder) -> Results | None:
        """The first release kept each instance's trials in a snapshot, by method and seed."""
        ended = folder.snapshot("stage_exams").load()
        if not ended:
            return None
        trials = list(product(settings.methods, range(settings.trials)))
        rows = []
        for number, name in enumerate(settings.labelled):
            records = folder.snapshot(f"exams_{number}").load() or []
            for (method, seed), record in zip(trials, records, strict=False):
                columns = trial_columns(ended["summary"]["objective"], *record)
                labels = {"dataset": name, "method": method, "seed": seed, "instance": name}
                rows.append(Results.of(**labels, **columns))
        return Results.joined(rows)
