"""Training on ever new terminals, for a policy that serves any of them."""

from dataclasses import dataclass, replace
from typing import Self

from sim.decisions.problem import Instances, Runnable
from sim.terminal.generator import varied_terminal
from sim.terminal.problem import Problem
from sim.terminal.shifts import Shifts

VALIDATION_TERMINALS = 10  # beside the problem itself


@dataclass(frozen=True, eq=False)
class Spread(Problem):
    most_cranes: int = 8

    @classmethod
    def around(cls, problem: Problem, most_cranes: int) -> Self:
        return cls(**vars(problem), most_cranes=most_cranes)

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> Shifts:
        """Each training draw has a terminal of its own, and about as many tasks as were asked."""
        if split != "train":
            return super().draw(split, count, seed, first)
        other = replace(varied_terminal(seed, split, first, self.most_cranes), pricing=self.pricing)
        count = max(2, count * len(self.task_names) // len(other.task_names))
        return other.draw(split, count, seed, first)

    def validation_sets(self, count: int, seed: int) -> list[tuple[Instances, Runnable]]:
        sets = super().validation_sets(count, seed)
        for number in range(VALIDATION_TERMINALS):
            other = varied_terminal(seed, "validation", number, self.most_cranes).tuned(seed)
            sets += other.validation_sets(1 + count // 8, seed)
        return sets
