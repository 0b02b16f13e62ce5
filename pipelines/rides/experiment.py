"""Play policies on the same days, check each log, and measure it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from pipelines.rides.policies import policy_named
from pipelines.rides.tallies import played_row
from pipelines.study.experiment import Batch, Columns, Experiment, Split
from pipelines.study.training import Trained
from sim.rides.policies import RidePolicy
from sim.rides.problem import DayName, Problem
from sim.rides.training.objective import OBJECTIVE

VALIDATION_DAYS = 3
NEVER_CHOSEN = ("pgn",)  # it is `nearest`, solved slowly and inexactly

# One policy for all days; or, where baselines are cross-tuned, a policy for each day.
PolicyForDays = RidePolicy | Mapping[DayName, RidePolicy]


@dataclass
class RidesExperiment(Experiment[PolicyForDays, tuple[Split, DayName]]):
    problem: Problem
    policies: Mapping[str, PolicyForDays]  # those that do not train; the baseline is first
    days: Sequence[DayName]  # the test's days
    seed: int

    objective = OBJECTIVE
    needed_columns = ("served_by_zone",)

    def __post_init__(self) -> None:
        self.name = f"rides with {self.problem.vehicles} vehicles"

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[PolicyForDays]]:
        """Trained policies are read back from their files, so what is tested is what is shipped."""
        methods = {name: [policy] for name, policy in self.policies.items()}
        for each in trained:
            methods.setdefault(each.name, []).append(policy_named(str(each.path), self.problem))
        return methods

    def batches(self, split: Split, parts: int) -> list[Batch[tuple[Split, DayName]]]:
        """Each day is a batch of its own, however many parts are asked for."""
        days = self.days if split == "test" else range(VALIDATION_DAYS)
        return [Batch([day] if isinstance(day, int) else [str(day)], (split, day)) for day in days]

    def play(self, method: PolicyForDays, instances: tuple[Split, DayName]) -> Columns:
        split, name = instances
        policy = method[name] if isinstance(method, Mapping) else method
        day = self.problem.named_day(name, self.seed, split)
        return cast(Columns, played_row(self.problem, policy, day))

    def may_be_chosen(self, method: str) -> bool:
        return method not in NEVER_CHOSEN
