"""A sweep's trial of a search method. It trains nothing, and only measures on validation."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, ClassVar, Self

from cluster import Pool
from data import random_seed
from data.snapshots import Snapshot
from pipelines.study.searches.trials import LoadedMethod, Trial
from pipelines.study.training import OnCheckpoint, Training
from rl.record import Figures, TrainingRecord
from rl.search import Budget, HyperHeuristic


@dataclass
class _Measured(TrainingRecord):
    history: list[Figures]  # for each round, its `cost` or its `log_cost`

    @property
    def cost(self) -> float:
        if "cost" in self.history[0]:
            return fmean(each["cost"] for each in self.history)
        return math.exp(fmean(each["log_cost"] for each in self.history))

    def policy_file(self) -> None:
        return None


@dataclass
class MethodMeasurement(Training):
    """Each step searches every instance once, in full, since half a search says little."""

    name: str
    settings: HyperHeuristic
    budget: Budget
    steps: int
    seed: int

    # What the methods' files hold, read on the driver, since a trial's node may lack them.
    _read: dict[tuple[object, ...], LoadedMethod] = field(default_factory=dict, kw_only=True)

    figure: ClassVar[str] = "cost"
    """What `measure` gives. With `log_cost`, the mean over the steps is a geometric one."""

    has_policy = False

    @abstractmethod
    def measure(self, trial: Trial) -> float: ...

    def check(self) -> None:
        self._method()

    def run(self, pool: Pool, report: OnCheckpoint, snapshot: Snapshot) -> TrainingRecord:
        def rounds(done: list[float]) -> Iterator[float]:
            for number in range(len(done), self.steps):
                seed = random_seed(self.seed, "validation", number)
                yield self.measure(Trial(self._method(), seed))

        record = _Measured([])
        for step, mean in enumerate(snapshot.results(rounds), 1):
            record.history.append({"step": step, self.figure: mean})
            report(step / self.steps, record)
        return record

    def restored(self, state: dict[str, Any]) -> TrainingRecord:
        return _Measured(state["history"])

    def with_settings(self, settings: HyperHeuristic) -> Self:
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
