"""The loop of a selection hyper-heuristic: select a move, propose it, accept it or not."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.model import Model
from sim.exams.moves import propose_move
from sim.exams.moves.proposals import NO_MOVE, learn_reach
from sim.exams.state import State, chance, cost, place

Select = Callable[[np.ndarray, int, float, float], int]
"""From (memory, the last choice or -1, the change that it proposed, chance) to the next."""

Accept = Callable[[np.ndarray, float, float, float, float], bool]
"""(memory, cost, the proposed change, progress from 0 to 1, chance)."""

TALLY = np.dtype([("violations", "i8"), ("cost", "f8"), ("choice", "i8"), ("change", "f8")])


class Chain(NamedTuple):
    moves: np.ndarray  # the numbers of those that the selection chooses among
    uses: np.ndarray  # (choice, proposed or accepted)
    selection_memory: np.ndarray
    acceptance_memory: np.ndarray
    best: np.ndarray  # periods
    tally: np.ndarray  # one record: the best timetable's violations and cost, and the last choice


@kernel(allocates=False)
def advance(
    model: Model,
    state: State,
    chain: Chain,
    select: Select,
    accept: Accept,
    steps: int,
    progress: float,
    progress_per_step: float,
) -> None:
    tally = chain.tally[0]
    choice, change = tally.choice, tally.change
    for step in range(steps):
        choice = select(chain.selection_memory, choice, change, chance(state))
        change = propose_move(model, state, chain.moves[choice])
        chain.uses[choice, 0] += 1
        now = progress + step * progress_per_step
        if change != NO_MOVE and accept(
            chain.acceptance_memory, cost(model, state), change, now, chance(state)
        ):
            if change > 0 or not state.totals[0].violations:
                _keep_if_best(model, state, chain)
            for index in range(state.totals[0].proposed):
                place(model, state, state.exams[index], state.targets[index])
            chain.uses[choice, 1] += 1
            learn_reach(state)
    _keep_if_best(model, state, chain)
    tally.choice, tally.change = choice, change


@inner_kernel
def _keep_if_best(model: Model, state: State, chain: Chain) -> None:
    """A valid timetable beats any invalid one."""
    tally, violations = chain.tally[0], state.totals[0].violations
    if (violations > 0, cost(model, state)) < (tally.violations > 0, tally.cost):
        tally.violations, tally.cost = violations, cost(model, state)
        for exam, period in enumerate(state.period):
            chain.best[exam] = period
