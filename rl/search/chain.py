"""The compiled loop of a hyper-heuristic: select a move, propose it, and accept or reject it."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from rl.search.accept.rule import Accept
from rl.search.select.rule import Select
from sim.search import NO_MOVE, SearchState, apply, chance, cost, propose, violations

STATUS = np.dtype(
    [
        ("best_violations", "i8"),
        ("best_cost", "f8"),
        ("last_choice", "i8"),  # an index into `Chain.moves`, or -1 before the first step
        ("last_change", "f8"),  # in cost, that the last choice proposed
    ]
)

# The columns of `Chain.uses`.
TRIED = 0  # proposals
EVALUATED = 1  # proposals that were possible, and so had a change in cost
MADE = 2  # proposals that were accepted
IMPROVED = 3  # accepted moves that lowered the cost
GAIN = 4  # the sum of those improvements

_propose, _apply, _cost, _violations = propose.call, apply.call, cost.call, violations.call


class Chain(NamedTuple):
    """All that a search remembers between calls of `advance`, apart from its current solution."""

    moves: np.ndarray  # those that the selection chooses among, as indices into the problem's MOVES
    uses: np.ndarray  # (move, column): the counts since the searcher last collected them
    selection_memory: np.ndarray
    acceptance_memory: np.ndarray
    best: np.ndarray  # the best solution so far
    status: np.ndarray  # one STATUS record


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
    """Take `steps` steps. `progress` is the share of the budget that is spent before the first."""
    status = chain.status[0]
    choice, change = status.last_choice, status.last_change
    for step in range(steps):
        choice = select(chain.selection_memory, choice, change, chance(state.random))
        change = _propose(state, chain.moves[choice])
        chain.uses[choice, TRIED] += 1
        if change == NO_MOVE:
            continue
        chain.uses[choice, EVALUATED] += 1
        now = min(progress + step * progress_per_step, 1.0)
        if accept(chain.acceptance_memory, _cost(state), change, now, chance(state.random)):
            # The current solution may be the best, so check before leaving it. That can wait only
            # on a descent among invalid solutions, where the next one ranks at least as well.
            if change > 0 or not _violations(state):
                _keep_if_best(state, chain)
            _apply(state)
            chain.uses[choice, MADE] += 1
            chain.uses[choice, IMPROVED] += change < 0
            chain.uses[choice, GAIN] -= min(change, 0.0)
    _keep_if_best(state, chain)
    status.last_choice, status.last_change = choice, change


@inner_kernel
def _keep_if_best(state: SearchState, chain: Chain) -> None:
    status = chain.status[0]
    if (_violations(state) > 0, _cost(state)) < (status.best_violations > 0, status.best_cost):
        status.best_violations, status.best_cost = _violations(state), _cost(state)
        for index, value in enumerate(state.solution):
            chain.best[index] = value
