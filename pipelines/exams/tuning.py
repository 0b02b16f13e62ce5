"""How exam methods are tuned. Half a search says little, so progress counts whole searches."""

import math
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from cluster.devices import Device
from data import random_seed
from data.snapshots import Snapshot
from pipelines.exams.settings import ExamSettings
from pipelines.exams.solving import Method
from pipelines.exams.trials import ReadMethod, TrialSetup, run_trial
from pipelines.tune.subject import Report, Subject
from rl.search import Acceptance
from rl.search.control import Controller
from sim.exams.office_search import AnySearch, search_of

INVALID_COST = 1e9


class ExamSubject(Subject):
    meaning = "the geometric mean of the timetables' costs"
    has_policy = False

    def __init__(self, table: ExamSettings, name: str, seed: int) -> None:
        super().__init__(table, name, seed)
        self.base, self._budget = table.method_of(name), table.budget
        self._own_rules: dict[str, Acceptance] = {}  # by file, which a trial's node may lack
        self._controllers: dict[tuple[str, Path | None], Controller | None] = {}  # likewise
        self.check(self.base)
        problems = table.problems(random_seed(seed, "validation"))
        self._searches = [search_of(problem, self.base.moves) for problem in problems.values()]

    def check(self, settings: Method) -> None:
        if settings.acceptance.endswith(".py") and settings.acceptance not in self._own_rules:
            self._own_rules[settings.acceptance] = settings.acceptance_rule()
        self._controller(settings)

    def _controller(self, settings: Method) -> Controller | None:
        if (key := (settings.selection, settings.network)) not in self._controllers:
            self._controllers[key] = settings.controller()
        return self._controllers[key]

    def may_change(self, key: str) -> bool:
        """A snapshot holds only the costs that its own settings reached."""
        return False

    def train(self, settings: Method, device: Device, snapshot: Snapshot, report: Report) -> None:
        rule = self._own_rules.get(settings.acceptance) or settings.acceptance_rule()
        method = ReadMethod(settings, rule, self._controller(settings))

        def logarithm(number: int, search: AnySearch) -> float:
            setup = TrialSetup(search, {"": method}, self._budget)
            trial = run_trial(("", random_seed(self.seed, "validation", number)), setup)
            counts = trial.feasible or search.problem.objective == "seats"
            return math.log(max(trial.cost, 1e-3) if counts else INVALID_COST)

        def rounds(done: list[float]) -> Iterator[float]:
            for number in range(len(done), self.table.trials):
                yield fmean(logarithm(number, search) for search in self._searches)

        logarithms = []
        for mean in snapshot.results(rounds):
            logarithms.append(mean)
            report(len(logarithms) / self.table.trials, math.exp(fmean(logarithms)), None)

    def table_with(self, settings: Method) -> ExamSettings:
        return self.table.override(methods={"tuned": settings} | {self.name: self.base})


TUNING = ExamSubject
