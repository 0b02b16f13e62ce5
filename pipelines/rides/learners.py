"""The learners of a rides policy, and the problem as they see it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from data.errors import one_of
from pipelines.rides.policies import with_days_learnt
from rl import LearnerSettings
from rl.methods import by_method
from rl.td.training import Td
from sim.rides.policies import Rebalance
from sim.rides.problem import Problem
from sim.rides.values import ValuePolicy, ValueTask

METHODS = by_method(Td)


def learner(method: str, **values: Any) -> LearnerSettings:
    return METHODS[one_of("method", METHODS)(method)].checked({"method": method, **values}, method)


def task_of(settings: LearnerSettings, problem: Problem, baseline: Rebalance) -> Any:
    return Values(problem, baseline)


@dataclass(frozen=True, eq=False)
class Values(ValueTask):
    """Its policies remember the days behind them, so that a later test on those can say so."""

    def new_policy(self, hidden: int, seed: int) -> ValuePolicy:
        return self._stamped(super().new_policy(hidden, seed))

    def read_policy(self, path: Path) -> ValuePolicy:
        return self._stamped(super().read_policy(path))

    def _stamped(self, policy: ValuePolicy) -> ValuePolicy:
        return replace(policy, about=with_days_learnt(policy.about, self.problem))
