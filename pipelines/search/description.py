"""A user's search problem, as the study sees it: every method on its one instance, many times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from data import InputError, Settings
from pipelines.report import Section
from pipelines.search.settings import SearchSettings
from pipelines.search.solving import Method
from pipelines.study.description import Description
from pipelines.study.experiment import Columns
from pipelines.study.findings import Findings
from pipelines.study.searches.ranking import ranking_section
from pipelines.study.searches.trials import (
    CURVE,
    LoadedMethod,
    Trial,
    TrialsExperiment,
    run_with_curve,
)
from pipelines.study.searches.tuning import MethodMeasurement
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from rl.search import Budget, own
from sim.search import OwnSearch, read_search


def run_trial(trial: Trial, problem: OwnSearch[Any], budget: Budget) -> dict[str, Any]:
    """Search once, on one chain. The final cost is that of the user's own function."""
    method, acceptance, controller = trial.method
    searcher = own.searcher_for(problem, method, acceptance, budget, trial.seed, controller)
    curve = [rank.cost for rank in run_with_curve(searcher)]
    _, cost = searcher.best()
    if searcher.failure:
        raise InputError(searcher.failure)
    return {"cost": cost, "feasible": True, **dict(zip(CURVE, curve, strict=True))}


@dataclass
class SearchExperiment(TrialsExperiment):
    problem: OwnSearch[Any]

    def play(self, method: Trial, instances: None) -> Columns:
        return run_trial(method, self.problem, self.budget)


@dataclass
class SearchMeasurement(MethodMeasurement):
    problem: OwnSearch[Any]

    cost_meaning = "the mean of the best costs"

    def measure(self, trial: Trial) -> float:
        return float(run_trial(trial, self.problem, self.budget)["cost"])


class SearchDescription(Description[SearchSettings]):
    SETTINGS = SearchSettings

    def __init__(self, settings: SearchSettings, seed: int) -> None:
        super().__init__(settings, seed)
        if settings.file is None:
            raise InputError("search: give the problem's Python file, as `file`")
        self._name, self._problem = settings.file.stem, read_search(settings.file)
        self._methods = {name: LoadedMethod.of(each) for name, each in settings.methods.items()}
        self._budget = settings.budget

    def trainings(self, name: str, learner: Settings) -> list[SearchMeasurement]:
        """Only a sweep asks for one, since these methods adapt as they search."""
        method, rounds = cast(Method, learner), self.settings.trials
        return [SearchMeasurement(name, method, self._budget, rounds, self.seed, self._problem)]

    def experiments(
        self, trained: Sequence[Trained], workspace: Workspace
    ) -> list[SearchExperiment]:
        methods, trials = self._methods, self.settings.trials
        return [
            SearchExperiment(self._name, methods, self._budget, trials, self.seed, self._problem)
        ]

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        [found] = findings
        return ranking_section(found.test, "Search", f"the cost of {self._name}", "By mean cost.")
