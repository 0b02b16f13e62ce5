"""Plans: the candidates for the next few decisions, as a GA proposes them."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from data import Settings
from data.compiled import inner_kernel
from data.settings import Share
from sim.decisions.view import NONE, View, picker

MAX_VISION = 200


class GaSettings(Settings):
    """How a plan is searched for. It is stored with every network that calls a GA."""

    population: Annotated[int, Field(ge=4, le=10_000)] = 16
    generations: Annotated[int, Field(ge=1, le=10_000)] = 6
    crossover: Share = 0.9
    mutation: Share = 0.6
    tournament: PositiveInt = 3
    seeded: bool = True  # the first population grows from a good rule's plan, not from noise
    tail: Annotated[NonNegativeInt, Field(le=1000)] = 12  # decisions by that rule after a plan
    surrogate: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = ()  # its hidden layers, if any


class PlanRule(NamedTuple):
    """Follows a plan, and hands over to Python when it has run out."""

    decision: View
    candidates: np.ndarray
    span: np.ndarray  # the first decision that it covers, and the first after it

    def adopt(self, plan: list[int]) -> None:
        self.candidates[: len(plan)] = plan
        self.span[:] = self.decision.moment[0]["step"] + np.array([0, len(plan)])


def new_plan(view: View) -> PlanRule:
    return PlanRule(view, np.zeros(MAX_VISION, np.int64), np.zeros(2, np.int64))


@picker.register(PlanRule)
@inner_kernel
def follow_plan(plan: PlanRule) -> int:
    """A gene that names a closed candidate stands for the next open one."""
    moment = plan.decision.moment[0]
    if not plan.span[0] <= moment.step < plan.span[1]:
        plan.span[1] = 0  # so that no later episode picks it up
        return NONE
    candidate = plan.candidates[moment.step - plan.span[0]]
    while not plan.decision.mask[candidate]:
        candidate = (candidate + 1) % moment.candidates
    return candidate
