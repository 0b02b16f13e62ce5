"""The expected cost of a plan, which is the fitness in the genetic algorithms (thesis 5.3.1).

A plan has one gene for each of the next few trucks that ask for work: the candidate that it gets.
"""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.candidates import candidate_count, is_open
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.simulator import World, advance, dispatch, new_world
from sim.terminal.engine.state import NONE, State
from sim.terminal.planning.rollouts import (
    RolloutSettings,
    copy_world,
    cost_ahead_s,
    new_rollout_settings,
    sample_future,
    start_rollout,
)
from sim.terminal.policies.weighted import LEAST_WAIT, choose_weighted


@inner_kernel
def _next_open(terminal: Terminal, state: State, candidate: int) -> int:
    """A gene that names a closed candidate stands for the next open one."""
    while not is_open(terminal, state, candidate):
        candidate = (candidate + 1) % candidate_count(terminal)
    return candidate


class PlanEvaluator:
    """Plays plans from one state on expected times, each followed by `tail` more dispatches."""

    def __init__(self, terminal: Terminal, state: State, tail: int) -> None:
        worlds = new_world(terminal), new_world(terminal)
        self._arguments = (
            new_rollout_settings(state, tail, MAKESPAN_WEIGHT),
            terminal,
            state,
            *worlds,
        )
        self._tasks_left = terminal.quay_jobs - state.clock[0]["dispatched"]

    def costs(self, plans: np.ndarray) -> np.ndarray:
        """One cost for each row of candidates."""
        costs_s = np.empty(len(plans))
        _play_plans(*self._arguments, plans, costs_s)
        return costs_s

    def base_plan(self, vision: int) -> list[int]:
        """The plan that least-wait is expected to follow in the next `vision` decisions."""
        plans = np.full((1, min(vision, self._tasks_left)), NONE)
        self.costs(plans)
        return plans[0].tolist()


@kernel(allocates=False)
def _play_plans(
    settings: RolloutSettings,
    terminal: Terminal,
    state: State,
    start: World,
    world: World,
    plans: np.ndarray,
    costs_s: np.ndarray,
) -> None:
    """Write each plan's cost into `costs_s`. A gene of NONE is replaced by least-wait's choice."""
    future = sample_future(state, 0, 0.0)
    start_rollout(terminal, state, future, start)
    for index, plan in enumerate(plans):
        copy_world(start, world)
        for gene in range(len(plan)):
            if gene:  # the first is for the truck that asks now
                advance(terminal, future, world)
            if plan[gene] == NONE:
                plan[gene] = choose_weighted(LEAST_WAIT, terminal, world.state)
            dispatch(terminal, world, _next_open(terminal, world.state, plan[gene]))
        costs_s[index] = cost_ahead_s(settings, terminal, future, world)
