"""The loop of a selection hyper-heuristic: select a move, propose it, accept it or not."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from rl.search.accept.rule import Accept
from rl.search.select.rule import Select
from sim.search import NO_MOVE, SearchState, apply, chance, cost, propose, violations

TALLY = np.dtype([("violations", "i8"), ("cost", "f8"), ("choice", "i8"), ("change", "f8")])
TRIED, WEIGHED, MADE, IMPROVED, GAIN = range(5)  # the columns of `Chain.uses`

_propose, _apply, _cost, _violations = propose.call, apply.call, cost.call, violations.call


class Chain(NamedTuple):
    moves: np.ndarray  # the numbers of those that the selection chooses among
    uses: np.ndarray  # (choice, column), since the searcher last took them
    selection_memory: np.ndarray
    acceptance_memory: np.ndarray
    best: np.ndarray  # a solution
    tally: np.ndarray  # one record: the best solution's violations and cost, and the last choice


@kernel(allocates=False)
def advance(
    state: SearchState,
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
        choice = select(chain.selection_memory, choice, change, chance(state.random))
        change = _propose(state, chain.moves[choice])
        chain.uses[choice, TRIED] += 1
        if change == NO_MOVE:
            continue
        chain.uses[choice, WEIGHED] += 1
        now = min(progress + step * progress_per_step, 1.0)
        if accept(chain.acceptance_memory, _cost(state), change, now, chance(state.random)):
            if change > 0 or not _violations(state):
                _keep_if_best(state, chain)
            _apply(state)
            chain.uses[choice, MADE] += 1
            chain.uses[choice, IMPROVED] += change < 0
            chain.uses[choice, GAIN] -= min(change, 0.0)
    _keep_if_best(state, chain)
    tally.choice, tally.change = choice, change


@inner_kernel
def _keep_if_best(state: SearchState, chain: Chain) -> None:
    tally = chain.tally[0]
    if (_violations(state) > 0, _cost(state)) < (tally.violations > 0, tally.cost):
        tally.violations, tally.cost = _violations(state), _cost(state)
        for index, value in enumerate(state.solution):
            chain.best[index] = value
