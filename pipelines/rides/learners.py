"""The learners of a rides policy, and the problem as they see it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from data.errors import one_of
from pipelines.rides.policies import with_days_learnt
from rl import LearnerSettings
from rl.gp.training import Gp
from rl.learner_settings import Presets
from rl.methods import by_method
from rl.td.training import Td
from sim.rides.formulas import FormulaProblem
from sim.rides.policies import Rebalance
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.problem import Problem
from sim.rides.values import ValuePolicy, ValueTask


class FormulaGp(Gp):
    """Each formula plays a whole day, so there are few of them."""

    PRESETS: ClassVar[Presets] = {
        "gp": {
            "default": {
                "population": 24,
                "generations": 10,
                "instances": 1,
                "validation_instances": 3,
                "refinement": 0.95,
            }
        }
    }


METHODS = by_method(Td, FormulaGp)


def learner(method: str, **values: Any) -> LearnerSettings:
    return METHODS[one_of("method", METHODS)(method)].checked({"method": method, **values}, method)


def task_of(settings: LearnerSettings, problem: Problem, baseline: Rebalance) -> Any:
    if isinstance(settings, Gp):
        earlier = FormulaPolicy.load(settings.start_from).about if settings.start_from else {}
        return FormulaProblem(problem, baseline, with_days_learnt(earlier, problem))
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
