"""Local search and random tabu search, both from the k-regret plan.

In a move, a row takes another column. The row that held it gets the column left behind, or its
best free one; in the second case the column left behind goes to its best idle row.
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


class _Walk(NamedTuple):
    """`gain` and `tabu_until` have a last row and column for "nobody", which UNASSIGNED indexes."""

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
    """The best move, until none improves the plan."""
    no_tenures = np.empty(0, np.int64)
    return _search(matrices.cost, matrices.request_columns, k_regret(matrices), no_tenures)


def tabu(matrices: CostMatrices, seed: int = 0) -> Integers:
    """Goes on past local optima, and bars each undoing for a random number of moves."""
    tenures = random_stream(seed, "tabu").integers(*TABU_TENURES, TABU_MOVES, endpoint=True)
    return _search(matrices.cost, matrices.request_columns, local_search(matrices), tenures)


@kernel
def _search(costs: Floats, requests: int, plans: Integers, tenures: Integers) -> Integers:
    batch, rows, columns = costs.shape
    walk = _Walk(
        gain=np.empty((rows + 1, columns + 1)),
        tabu_until=np.empty((rows + 1, columns + 1), np.int64),
        column_of=np.empty(rows + 1, np.int64),
        row_of=np.empty(columns + 1, np.int64),
        best_free_column=np.empty(rows + 1, np.int64),
        best_idle_row=np.empty(columns + 1, np.int64),
    )
    for index in range(batch):
        _start(costs[index], requests, plans[index], walk)
        _improve(walk, plans[index], tenures)
    return plans


@kernel(allocates=False)
def _start(cost: Floats, requests: int, plan: Integers, walk: _Walk) -> None:
    """A slot gains more than all costs together, and a request more than that."""
    rows, columns = cost.shape
    least, most = np.inf, -np.inf
    for value in cost.flat:
        if value < np.inf:
            least, most = min(least, value), max(most, value)
    step, spread = min(rows, columns) + 1.0, most - least if most > least else 1.0
    for row in range(rows + 1):
        for column in range(columns + 1):
            walk.gain[row, column], walk.tabu_until[row, column] = 0.0, 0
            if row < rows and column < columns:
                reward = 2 * step if column < requests else step
                walk.gain[row, column] = reward - (cost[row, column] - least) / spread
    for column in range(columns + 1):
        walk.row_of[column] = UNASSIGNED
    for row in range(rows):
        walk.column_of[row], walk.row_of[plan[row]] = plan[row], row


@kernel(allocates=False)
def _improve(walk: _Walk, best_plan: Integers, tenures: Integers) -> None:
    """Make one move for each tenure, and then only moves that beat the best plan."""
    behind_best, now = 0.0, 0
    while True:
        _find_fallbacks(walk, now)
        move = _best_move(walk, now, behind_best + LEAST_GAIN)
        exploring = now < len(tenures)
        if move.row == UNASSIGNED or not (exploring or move.gain > behind_best + LEAST_GAIN):
            return
        now += 1
        _make(move, walk, now + tenures[now - 1] if exploring else 0)
        behind_best -= move.gain
        if behind_best < -LEAST_GAIN:
            behind_best = 0.0
            for row in range(len(best_plan)):
                best_plan[row] = walk.column_of[row]


@inner_kernel
def _find_fallbacks(walk: _Walk, now: int) -> None:
    gain, free, idle = walk.gain, walk.best_free_column, walk.best_idle_row
    for column in range(len(idle)):
        idle[column] = UNASSIGNED
    free[UNASSIGNED] = UNASSIGNED
    for row in range(len(free) - 1):
        free[row] = UNASSIGNED
        is_idle = walk.column_of[row] == UNASSIGNED
        for column in range(len(idle) - 1):
            if gain[row, column] > 0 and walk.tabu_until[row, column] <= now:
                if walk.row_of[column] == UNASSIGNED and gain[row, column] > gain[row, free[row]]:
                    free[row] = column
                if is_idle and gain[row, column] > gain[idle[column], column]:
                    idle[column] = row


@inner_kernel
def _best_move(walk: _Walk, now: int, aspiration: float) -> _Move:
    """A tabu move is allowed when it gains more than `aspiration`, and so sets a record."""
    gain = walk.gain
    best = _Move(-np.inf, UNASSIGNED, UNASSIGNED, UNASSIGNED, UNASSIGNED)
    for row in range(len(gain) - 1):
        left = walk.column_of[row]
        successor = walk.best_idle_row[left]
        for column in range(gain.shape[1] - 1):
            if column == left or not gain[row, column] > 0:
                continue
            holder = walk.row_of[column]
            fallback = walk.best_free_column[holder]
            taking = gain[row, column] - gain[row, left] - gain[holder, column]
            chain = taking + gain[holder, fallback] + gain[successor, left]
            swap = taking + gain[holder, left]
            is_tabu = walk.tabu_until[row, column] > now
            if chain > best.gain and (chain > aspiration or not is_tabu):
                best = _Move(chain, row, column, fallback, successor)
            is_tabu = is_tabu or walk.tabu_until[holder, left] > now
            if swap > best.gain and (swap > aspiration or not is_tabu):
                best = _Move(swap, row, column, left, UNASSIGNED)
    return best


@inner_kernel
def _make(move: _Move, walk: _Walk, tabu_until: int) -> None:
    left, holder = walk.column_of[move.row], walk.row_of[move.column]
    walk.tabu_until[move.row, left] = walk.tabu_until[holder, move.column] = tabu_until
    changes = (move.successor, left), (holder, move.holder_goes_to), (move.row, move.column)
    for row, column in changes:
        walk.column_of[row], walk.row_of[column] = column, row
