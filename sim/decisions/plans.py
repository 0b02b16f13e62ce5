"""Follow a plan, which names the candidate to pick at each of the next few decisions.

The genetic algorithm (GA) that makes plans is in `rl.ga`. Its settings are here because a network's
file stores them.
"""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from data import Settings
from data.compiled import inner_kernel
from data.settings import Share
from sim.decisions.view import NONE, View, picker

MAX_VISION = 200  # the most decisions that a plan can cover


class GaSettings(Settings):
    """How the GA searches for a plan."""

    population: Annotated[int, Field(ge=4, le=10_000)] = 16
    generations: Annotated[int, Field(ge=1, le=10_000)] = 6
    crossover: Share = 0.9
    """The chance that two parents swap one gene."""

    mutation: Share = 0.6
    """The chance that a child has one gene replaced at random."""

    tournament: PositiveInt = 3
    """The number of plans that compete to be each parent."""

    seeded: bool = True
    """Whether the first generation grows from a good rule's plan. Otherwise it is random."""

    tail: Annotated[NonNegativeInt, Field(le=1000)] = 12
    """To cost a plan, that rule makes this many more decisions after it."""

    surrogate: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = ()
    """The hidden layers of a network that predicts most plans' costs. If empty, there is none."""


class PlanRule(NamedTuple):
    """A compiled policy that follows a plan, and hands over to Python when that has run out."""

    decision: View
    candidates: np.ndarray  # the plan
    span: np.ndarray  # the first decision that it covers, and the first after it

    def adopt(self, plan: list[int]) -> None:
        """Follow this plan, from the current decision on."""
        self.candidates[: len(plan)] = plan
        self.span[:] = self.decision.moment[0]["step"] + np.array([0, len(plan)])


def new_plan(view: View) -> PlanRule:
    """A rule that has no plan yet."""
    return PlanRule(view, np.zeros(MAX_VISION, np.int64), np.zeros(2, np.int64))


@picker.register(PlanRule)
@inner_kernel
def follow_plan(plan: PlanRule) -> int:
    """The plan's candidate for this decision, or NONE if the plan does not cover it.

    If that candidate has closed since the plan was made, the next open one is taken.
    """
    moment = plan.decision.moment[0]
    if not plan.span[0] <= moment.step < plan.span[1]:
        plan.span[1] = 0  # so that no later episode picks it up
        return NONE
    candidate = plan.candidates[moment.step - plan.span[0]]
    while not plan.decision.mask[candidate]:
        candidate = (candidate + 1) % moment.candidates
    return candidate
