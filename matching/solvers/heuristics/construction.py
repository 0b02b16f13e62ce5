"""Construction heuristics, which build a plan one pair at a time: requests first, then slots.

Choosing by cost alone would give requests to vehicles that could be charging, while other vehicles
stand idle, and so would fill too few slots. To avoid that, a vehicle counts as *needed* if a slot
is likely to stay empty without it. Needed vehicles take only as many requests as the other vehicles
cannot cover.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Flags, Floats, Integers
from matching.solvers.heuristics.picking import RegretRule, centre, pick


class _PartialPlan(NamedTuple):
    """One matrix, the pairs that have been taken in it, and the working arrays."""

    cost: Floats
    requests: int  # the number of request columns; the rest are slots
    score: Floats  # the costs as `pick` compares them
    column_of: Integers
    taken: Flags  # by column
    row_options: Integers  # how many allowed pairs each row has in the current stage
    column_options: Integers
    slots: Integers  # by row: how many slots it may go to
    demand: Integers  # by slot: how many unassigned rows may go to it
    rows: Integers  # working space for the lists of open rows and columns
    columns: Integers


def greedy(matrices: CostMatrices) -> Integers:
    """Always take the cheapest open pair."""
    return _construct(
        matrices.cost, matrices.request_columns, RegretRule(depth=1, both_sides=False)
    )


def k_regret(matrices: CostMatrices, k: int = 3) -> Integers:
    """Serve first the request or vehicle that loses most by taking its next k - 1 options."""
    return _construct(
        matrices.cost, matrices.request_columns, RegretRule(depth=k, both_sides=False)
    )


def vogel(matrices: CostMatrices) -> Integers:
    """Serve first the row or column with the widest gap between its two cheapest open pairs."""
    return _construct(matrices.cost, matrices.request_columns, RegretRule(depth=2, both_sides=True))


@kernel
def _construct(costs: Floats, requests: int, rule: RegretRule) -> Integers:
    batch, rows, columns = costs.shape
    requests = min(requests, columns)
    column_of = np.full((batch, rows), UNASSIGNED)
    score = np.empty((rows, columns))
    taken = np.empty(columns, np.bool_)
    best = np.empty(rule.depth)
    by_row, by_column = np.empty((3, rows), np.int64), np.empty((3, columns), np.int64)
    for index in range(batch):
        plan = _PartialPlan(
            cost=costs[index],
            requests=requests,
            score=score,
            column_of=column_of[index],
            taken=taken,
            row_options=by_row[0],
            column_options=by_column[0],
            slots=by_row[1],
            demand=by_column[1],
            rows=by_row[2],
            columns=by_column[2],
        )
        chargeable = _count_slot_demand(plan)
        # There are three stages. The first serves requests while it spares the needed vehicles.
        # The second serves the requests that only needed vehicles may take. The third fills slots.
        for first, end, spared in (
            (0, requests, chargeable),
            (0, requests, 0),
            (requests, columns, 0),
        ):
            _fill(plan, first, end, spared, rule, best)
    return column_of


@kernel(allocates=False)
def _count_slot_demand(plan: _PartialPlan) -> int:
    """Count each row's slots and each slot's demand, and estimate how many vehicles can charge.

    The estimate gives each vehicle the first free slot that it may use.
    """
    rows, columns = plan.cost.shape
    for column in range(columns):
        plan.demand[column], plan.taken[column] = 0, False
    chargeable = 0
    for row in range(rows):
        plan.slots[row], has_slot = 0, False
        for column in range(plan.requests, columns):
            if plan.cost[row, column] < np.inf:
                plan.slots[row] += 1
                plan.demand[column] += 1
                if not has_slot and not plan.taken[column]:
                    has_slot = True
                    plan.taken[column] = True
        chargeable += has_slot
    for column in range(columns):
        plan.taken[column] = False
    return chargeable


@kernel(allocates=False)
def _fill(
    plan: _PartialPlan, first: int, end: int, spared: int, rule: RegretRule, best: Floats
) -> None:
    """Take pairs in the columns `first:end` until none is open.

    `spared` vehicles are kept back for the slots, as far as the other vehicles can cover these
    columns.
    """
    _count_options(plan, first, end)
    rows = plan.rows[: _list_open_rows(plan, True)]
    columns = plan.columns[: _list_open_columns(plan, first, end)]
    # How many more pairs may go to needed vehicles.
    quota = len(columns) - (len(rows) - spared) if spared else len(rows)
    _score(plan, rows, columns, spared > 0)
    while len(columns):
        rows = plan.rows[: _list_open_rows(plan, quota > 0)]
        row, column = pick(plan.score, rows, columns, rule, best)
        if row == UNASSIGNED:
            return
        if spared > 0 and _is_needed(plan, row):
            quota -= 1
        plan.column_of[row], plan.taken[column] = column, True
        for slot in range(plan.requests, len(plan.taken)):
            plan.demand[slot] -= plan.cost[row, slot] < np.inf
        columns = plan.columns[: _list_open_columns(plan, first, end)]


@inner_kernel
def _count_options(plan: _PartialPlan, first: int, end: int) -> None:
    for column in range(first, end):
        plan.column_options[column] = 0
    for row in range(len(plan.cost)):
        plan.row_options[row] = 0
        if plan.column_of[row] == UNASSIGNED:
            for column in range(first, end):
                allowed = plan.cost[row, column] < np.inf and not plan.taken[column]
                plan.row_options[row] += allowed
                plan.column_options[column] += allowed


@inner_kernel
def _score(plan: _PartialPlan, rows: Integers, columns: Integers, slots_follow: bool) -> None:
    """Fill in the scores that `pick` compares.

    A needed vehicle that takes a request no longer drives to a station, so the cost of that drive
    is taken off its scores.
    """
    for row in rows:
        saved = 0.0
        if slots_follow and _is_needed(plan, row):
            saved = np.inf
            for slot in range(plan.requests, len(plan.taken)):
                saved = min(saved, plan.cost[row, slot])
        for column in columns:
            plan.score[row, column] = plan.cost[row, column] - saved
    centre(plan.score, rows, columns)


@inner_kernel
def _is_needed(plan: _PartialPlan, row: int) -> bool:
    """Whether one of the vehicle's slots has no more takers than the vehicle has slots."""
    if plan.slots[row]:
        for slot in range(plan.requests, len(plan.taken)):
            if plan.cost[row, slot] < np.inf and plan.demand[slot] <= plan.slots[row]:
                return True
    return False


@inner_kernel
def _list_open_rows(plan: _PartialPlan, with_needed: bool) -> int:
    """Write the rows that can still take a pair to the front of `plan.rows`, and count them."""
    count = 0
    for row in range(len(plan.cost)):
        is_open = plan.column_of[row] == UNASSIGNED and plan.row_options[row] > 0
        if is_open and (with_needed or not _is_needed(plan, row)):
            plan.rows[count] = row
            count += 1
    return count


@inner_kernel
def _list_open_columns(plan: _PartialPlan, first: int, end: int) -> int:
    """Write the columns that can still be taken to the front of `plan.columns`, and count them."""
    count = 0
    for column in range(first, end):
        if not plan.taken[column] and plan.column_options[column] > 0:
            plan.columns[count] = column
            count += 1
    return count
