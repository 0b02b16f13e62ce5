"""The learners of a rides policy, and the problem as they see it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from pipelines.rides.seen_days import with_days_learnt
from rl import Interface, Learners, LearnerSettings
from sim.rides.policies import Rebalance
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.policies.values import ValuePolicy
from sim.rides.problem import Problem
from sim.rides.training.formulas import FormulaProblem
from sim.rides.training.values import ValueTask


class RidesLearners(Learners):
    """The learners of formulas and of values. A network is too slow to score each pair."""

    INTERFACES = (Interface.FORMULAS, Interface.VALUES)
    PRESETS: ClassVar = {
        "gp": {
            "default": {  # each formula plays a whole day, so there are few of them
                "population": 24,
                "generations": 10,
                "instances": 1,
                "validation_instances": 3,
                "refinement": 0.95,
            }
        }
    }


def task_of(
    settings: LearnerSettings, problem: Problem, baseline: Rebalance
) -> FormulaProblem | ValueTask:
    """The problem in the form that this learner needs."""
    if settings.NEEDS is Interface.FORMULAS:
        earlier = FormulaPolicy.load(settings.start_from).about if settings.start_from else {}
        return FormulaProblem(problem, baseline, with_days_learnt(earlier, problem))
    return RecordedValueTask(problem, baseline)


@dataclass(frozen=True, eq=False)
class RecordedValueTask(ValueTask):
    """A task whose policies record the days that they have learnt from."""

    def new_policy(self, hidden: int, seed: int) -> ValuePolicy:
        return self._with_record(super().new_policy(hidden, seed))

    def read_policy(self, path: Path) -> ValuePolicy:
        return self._with_record(super().read_policy(path))

    def _with_record(self, policy: ValuePolicy) -> ValuePolicy:
        return replace(policy, about=with_days_learnt(policy.about, self.problem))
