"""Local search and tabu search, which both start from the k-regret plan.

In a move, a row leaves its column and takes another. There are two kinds:

- In a swap, the row that held the new column gets the column that was left.
- In an ejection chain, that row gets its best free column instead, and the column that was left
  goes to its best idle row.
"""

from typing import NamedTuple

import numpy as np

from data import random_stream
from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Floats, Integers
from matching.solvers.heuristics.construction import k_regret

TABU_MOVES = 200
TABU_TENURES = (3, 12)  # for how many moves a row stays off a column that it left
LEAST_GAIN = 1e-9  # rounding must not pass for an improvement


class _SearchState(NamedTuple):
    """The current plan, and the working arrays.

    Every array has one extra row or column at its end, which stands for "no partner" and gains
    nothing. UNASSIGNED is -1, so it indexes that entry, and the kernels need no special case for
    it.
    """

    gain: Floats
    tabu_until: Integers
    column_of: Integers
    row_of: Integers
    best_free_column: Integers
    best_idle_row: Integers


class _Move(NamedTuple):
    gain: float
    row: int
    column: int
    holder_goes_to: int
    successor: int  # the idle row that gets the column left behind


def local_search(matrices: CostMatrices) -> Integers:
    """Make the best move, again and again, until none improves the plan."""
    no_tenures = np.empty(0, np.int64)
    return _search(matrices.cost, matrices.request_columns, k_regret(matrices), no_tenures)


def tabu(matrices: CostMatrices, seed: int = 0) -> Integers:
    """Search on past local optima. Undoing a move is barred for a random number of moves."""
    tenures = random_stream(seed, "tabu").integers(*TABU_TENURES, TABU_MOVES, endpoint=True)
    return _search(matrices.cost, matrices.request_columns, local_search(matrices), tenures)


@kernel
def _search(costs: Floats, requests: int, plans: Integers, tenures: Integers) -> Integers:
    batch, rows, columns = costs.shape
    state = _SearchState(
        gain=np.empty((rows + 1, columns + 1)),
        tabu_until=np.empty((rows + 1, columns + 1), np.int64),
        column_of=np.empty(rows + 1, np.int64),
        row_of=np.empty(columns + 1, np.int64),
        best_free_column=np.empty(rows + 1, np.int64),
        best_idle_row=np.empty(columns + 1, np.int64),
    )
    for index in range(batch):
        _load(costs[index], requests, plans[index], state)
        _improve(state, plans[index], tenures)
    return plans


@kernel(allocates=False)
def _load(cost: Floats, requests: int, plan: Integers, state: _SearchState) -> None:
    """Set the search to `plan`, and turn the three goals into one gain for each pair.

    Costs are scaled to between 0 and 1. Filling a slot then gains more than all costs together, and
    serving a request gains twice as much. A forbidden pair gains -inf.
    """
    rows, columns = cost.shape
    least, most = np.inf, -np.inf
    for value in cost.flat:
        if value < np.inf:
            least, most = min(least, value), max(most, value)
    slot_reward = min(rows, columns) + 1.0
    spread = most - least if most > least else 1.0
    for row in range(rows + 1):
        for column in range(columns + 1):
            state.gain[row, column], state.tabu_until[row, column] = 0.0, 0
            if row < rows and column < columns:
                reward = 2 * slot_reward if column < requests else slot_reward
                state.gain[row, column] = reward - (cost[row, column] - least) / spread
    for column in range(columns + 1):
        state.row_of[column] = UNASSIGNED
    for row in range(rows):
        state.column_of[row], state.row_of[plan[row]] = plan[row], row


@kernel(allocates=False)
def _improve(state: _SearchState, best_plan: Integers, tenures: Integers) -> None:
    """Search from the current plan, and keep the best plan found in `best_plan`.

    One move is made for each tenure, even if it makes the plan worse. After that, the search goes
    on only while its moves beat the best plan.
    """
    behind_best, move_number = 0.0, 0
    while True:
        _find_fallbacks(state, move_number)
        move = _best_move(state, move_number, behind_best + LEAST_GAIN)
        exploring = move_number < len(tenures)
        if move.row == UNASSIGNED or not (exploring or move.gain > behind_best + LEAST_GAIN):
            return
        move_number += 1
        _apply(move, state, move_number + tenures[move_number - 1] if exploring else 0)
        behind_best -= move.gain
        if behind_best < -LEAST_GAIN:
            behind_best = 0.0
            for row in range(len(best_plan)):
                best_plan[row] = state.column_of[row]


@inner_kernel
def _find_fallbacks(state: _SearchState, move_number: int) -> None:
    """Find each row's best free column and each column's best idle row, without tabu pairs."""
    gain, free, idle = state.gain, state.best_free_column, state.best_idle_row
    for column in range(len(idle)):
        idle[column] = UNASSIGNED
    free[UNASSIGNED] = UNASSIGNED
    for row in range(len(free) - 1):
        free[row] = UNASSIGNED
        is_idle = state.column_of[row] == UNASSIGNED
        for column in range(len(idle) - 1):
            if gain[row, column] > 0 and state.tabu_until[row, column] <= move_number:
                if state.row_of[column] == UNASSIGNED and gain[row, column] > gain[row, free[row]]:
                    free[row] = column
                if is_idle and gain[row, column] > gain[idle[column], column]:
                    idle[column] = row


@inner_kernel
def _best_move(state: _SearchState, move_number: int, aspiration: float) -> _Move:
    """The best move that is allowed.

    A tabu move is allowed only if it gains more than `aspiration`, and so gives a new best plan.
    """
    gain = state.gain
    best = _Move(-np.inf, UNASSIGNED, UNASSIGNED, UNASSIGNED, UNASSIGNED)
    for row in range(len(gain) - 1):
        left = state.column_of[row]
        successor = state.best_idle_row[left]
        for column in range(gain.shape[1] - 1):
            if column == left or not gain[row, column] > 0:
                continue
            holder = state.row_of[column]
            fallback = state.best_free_column[holder]
            taking = gain[row, column] - gain[row, left] - gain[holder, column]
            chain = taking + gain[holder, fallback] + gain[successor, left]
            swap = taking + gain[holder, left]
            is_tabu = state.tabu_until[row, column] > move_number
            if chain > best.gain and (chain > aspiration or not is_tabu):
                best = _Move(chain, row, column, fallback, successor)
            is_tabu = is_tabu or state.tabu_until[holder, left] > move_number
            if swap > best.gain and (swap > aspiration or not is_tabu):
                best = _Move(swap, row, column, left, UNASSIGNED)
    return best


@inner_kernel
def _apply(move: _Move, state: _SearchState, tabu_until: int) -> None:
    left, holder = state.column_of[move.row], state.row_of[move.column]
    state.tabu_until[move.row, left] = state.tabu_until[holder, move.column] = tabu_until
    changes = (move.successor, left), (holder, move.holder_goes_to), (move.row, move.column)
    for row, column in changes:
        state.column_of[row], state.row_of[column] = column, row
