"""Train on a new random terminal at every draw, so that one policy serves any terminal.

This is known as domain randomisation.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from data import random_stream
from sim.decisions.problem import Instances, Runnable
from sim.terminal.generator import varied_terminal
from sim.terminal.problem import Problem
from sim.terminal.real_shift import PARTS, with_parts
from sim.terminal.shifts import Shifts

VALIDATION_TERMINALS = 10  # beside the problem itself
REAL_SHARE = 0.4  # of the terminals, which get parts of a real shift
PART_SHARE = 0.6  # the chance that such a terminal gets each part


def any_shift(seed: int, split: str, number: int, most_cranes: int) -> Problem:
    """A random terminal, which may have parts of a real shift.

    Small terminals come more often, since a large one has many more decisions.
    """
    rng = random_stream(seed, "any shift", split, number)
    most = round(np.exp(rng.uniform(np.log(min(4, most_cranes)), np.log(most_cranes))))
    problem = varied_terminal(seed, split, number, most)
    if rng.random() >= REAL_SHARE:
        return problem
    return with_parts(problem, [part for part in PARTS if rng.random() < PART_SHARE], rng)


@dataclass(frozen=True, eq=False)
class RandomTerminals(Problem):
    """A problem that trains on random terminals, and validates on both those and itself."""

    most_cranes: int = 8

    @classmethod
    def around(cls, problem: Problem, most_cranes: int) -> Self:
        return cls(**vars(problem), most_cranes=most_cranes)

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> Shifts:
        """Each training draw has a terminal of its own, and about as many tasks as were asked."""
        if split != "train":
            return super().draw(split, count, seed, first)
        other = replace(
            any_shift(seed, split, first, self.most_cranes), cost_settings=self.cost_settings
        )
        count = max(1, count * len(self.task_names) // len(other.task_names))
        return other.draw(split, count, seed, first)

    def validation_sets(self, count: int, seed: int) -> list[tuple[Instances, Runnable]]:
        sets = super().validation_sets(count, seed)
        for number in range(VALIDATION_TERMINALS):
            other = any_shift(seed, "validation", number, self.most_cranes).tuned(seed)
            sets += other.validation_sets(1 + count // 8, seed)
        return sets
