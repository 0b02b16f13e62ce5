"""A sweep's trial of an exam method. It trains nothing, and only measures on validation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Self, cast

from cluster import Pool
from data import random_seed
from data.snapshots import Snapshot
from pipelines.exams.experiment import LoadedMethod, Trial, run_trial
from pipelines.exams.solving import Method
from pipelines.study.training import OnCheckpoint, Training
from rl.record import Figures, TrainingRecord
from rl.search import Budget
from sim.exams.engine.search_choice import AnySearch

INVALID_COST = 1e9  # stands in for the cost of an invalid timetable
LEAST_COST = 1e-3  # keeps the logarithm of a perfect timetable's cost finite


@dataclass
class _Measured(TrainingRecord):
    history: list[Figures]  # the mean logarithm of the costs in each round

    @property
    def cost(self) -> float:
        return math.exp(fmean(each["log_cost"] for each in self.history))

    def policy_file(self) -> None:
        return None


@dataclass
class MethodMeasurement(Training):
    """Each step searches every instance once, in full, since half a search says little."""

    name: str
    settings: Method
    searches: Sequence[AnySearch]
    budget: Budget
    steps: int
    seed: int

    # What the methods' files hold, read on the driver, since a trial's node may lack them.
    _read: dict[tuple[object, ...], LoadedMethod] = field(default_factory=dict)

    has_policy = False
    cost_meaning = "the geometric mean of the timetables' costs"

    def check(self) -> None:
        self._method()

    def run(self, pool: Pool, report: OnCheckpoint, snapshot: Snapshot) -> TrainingRecord:
        def log_cost(search: AnySearch, number: int) -> float:
            trial = Trial(self._method(), random_seed(self.seed, "validation", number))
            cost = cast(float, run_trial(trial, search, self.budget)["cost"])
            return math.log(INVALID_COST if math.isnan(cost) else max(cost, LEAST_COST))

        def rounds(done: list[float]) -> Iterator[float]:
            for number in range(len(done), self.steps):
                yield fmean(log_cost(search, number) for search in self.searches)

        record = _Measured([])
        for step, mean in enumerate(snapshot.results(rounds), 1):
            record.history.append({"step": step, "log_cost": mean})
            report(step / self.steps, record)
        return record

    def restored(self, state: dict[str, Any]) -> TrainingRecord:
        return _Measured(state["history"])

    def with_settings(self, settings: Method) -> Self:
        return replace(self, settings=settings)

    def _method(self) -> LoadedMethod:
        method = self.settings
        # A built-in acceptance rule reads no file, and depends on settings that a trial may draw.
        own_rule = method.acceptance if method.acceptance.endswith(".py") else None
        files = own_rule, method.selection, method.network
        if files not in self._read:
            self._read[files] = LoadedMethod.of(method)
        _, acceptance, controller = self._read[files]
        return LoadedMethod(
            method, acceptance if own_rule else method.acceptance_rule(), controller
        )
