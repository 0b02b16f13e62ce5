"""Plans: the queues for the next few trucks, as a GA proposes them (thesis 5.3.1)."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from data import Settings
from data.compiled import inner_kernel, kernel
from data.settings import Share
from sim.terminal.engine import World, advance, dispatch, new_world
from sim.terminal.episodes import rule
from sim.terminal.foresight import Judge, copy_world, cost_ahead_s, guess, imagine, new_judge
from sim.terminal.metrics import MAKESPAN_WEIGHT
from sim.terminal.model import Terminal
from sim.terminal.policies.weighted import LEAST_WAIT, choose_weighted
from sim.terminal.state import NONE, State, remaining

MAX_VISION = 200


class GaSettings(Settings):
    """How a plan is searched for. It is stored with every network that calls a GA."""

    population: Annotated[int, Field(ge=4, le=10_000)] = 16
    generations: Annotated[int, Field(ge=1, le=10_000)] = 6
    crossover: Share = 0.9
    mutation: Share = 0.6
    tournament: PositiveInt = 3
    seeded: bool = True  # the first population grows from least-wait's plan, not from noise
    tail: Annotated[NonNegativeInt, Field(le=1000)] = 12  # dispatches by least-wait after a plan
    surrogate: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = ()  # its hidden layers, if any


PAPER_GA = {
    "population": 60,
    "generations": 100,
    "mutation": 0.08,
    "tournament": 6,
    "seeded": False,
    "tail": 0,
}


class PlanRule(NamedTuple):
    """Follows a plan, and hands over to Python when it has run out."""

    queues: np.ndarray
    span: np.ndarray  # the first dispatch that it covers, and the first after it

    def adopt(self, plan: list[int], state: State) -> None:
        self.queues[: len(plan)] = plan
        self.span[:] = state.clock[0]["dispatched"] + np.array([0, len(plan)])


def new_plan() -> PlanRule:
    return PlanRule(np.zeros(MAX_VISION, np.int64), np.zeros(2, np.int64))


@rule.register(PlanRule)
@inner_kernel
def follow_plan(plan: PlanRule, terminal: Terminal, state: State) -> int:
    dispatched = state.clock[0].dispatched
    if not plan.span[0] <= dispatched < plan.span[1]:
        plan.span[1] = 0  # so that no later shift picks it up
        return NONE
    return _open_queue(terminal, state, plan.queues[dispatched - plan.span[0]])


@inner_kernel
def _open_queue(terminal: Terminal, state: State, crane: int) -> int:
    """A gene that names an empty queue stands for the next open one."""
    while not remaining(terminal, state, crane):
        crane = (crane + 1) % len(state.cranes)
    return crane


class PlanJudge:
    """Costs plans from one state, on expected service times."""

    def __init__(self, terminal: Terminal, state: State, tail: int) -> None:
        worlds = new_world(terminal), new_world(terminal)
        self._arguments = new_judge(state, tail, MAKESPAN_WEIGHT), terminal, state, *worlds

    def costs_s(self, plans: np.ndarray) -> np.ndarray:
        """One cost for each row of queues."""
        costs_s = np.empty(len(plans))
        _play_plans(*self._arguments, plans, costs_s)
        return costs_s

    def base_plan(self, vision: int) -> list[int]:
        """What least-wait is expected to do."""
        plans = np.full((1, vision), NONE)
        self.costs_s(plans)
        return plans[0].tolist()


@kernel(allocates=False)
def _play_plans(
    judge: Judge,
    terminal: Terminal,
    state: State,
    start: World,
    world: World,
    plans: np.ndarray,
    costs_s: np.ndarray,
) -> None:
    """Genes of NONE are filled in by least-wait."""
    future = guess(state, 0, 0.0)
    imagine(terminal, state, future, start)
    for index, plan in enumerate(plans):
        copy_world(start, world)
        for gene in range(len(plan)):
            if gene:  # the first is for the truck that asks now
                advance(terminal, future, world)
            if plan[gene] == NONE:
                plan[gene] = choose_weighted(LEAST_WAIT, terminal, world.state)
            dispatch(terminal, world, _open_queue(terminal, world.state, plan[gene]))
        costs_s[index] = cost_ahead_s(judge, terminal, future, world)
