"""Builds a plan one pair at a time, in the order of the goals: requests, then station slots.

Cost alone would give requests to vehicles that could be charging while others stand idle, and so
lose on the second goal. A vehicle is *needed* when a slot would stay empty without it, and needed
vehicles take only as many requests as the others cannot cover.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Flags, Floats, Integers
from matching.solvers.heuristics.picking import Rule, centre, pick


class _Draft(NamedTuple):
    cost: Floats
    requests: int
    score: Floats  # the costs as `pick` compares them
    column_of: Integers
    taken: Flags
    row_options: Integers  # allowed pairs in the current stage
    column_options: Integers
    slots: Integers  # of a row: how many it may go to
    demand: Integers  # of a slot: how many unassigned rows may go to it
    rows: Integers  # room for the lists of open rows and columns
    columns: Integers


def greedy(matrices: CostMatrices) -> Integers:
    """The cheapest open pair first."""
    return _construct(matrices.cost, matrices.request_columns, Rule(depth=1, both_sides=False))


def k_regret(matrices: CostMatrices, k: int = 3) -> Integers:
    """First the request or vehicle that loses most by falling back on its next k - 1 options."""
    return _construct(matrices.cost, matrices.request_columns, Rule(depth=k, both_sides=False))


def vogel(matrices: CostMatrices) -> Integers:
    """First the row or column with the widest gap between its two cheapest open pairs."""
    return _construct(matrices.cost, matrices.request_columns, Rule(depth=2, both_sides=True))


@kernel
def _construct(costs: Floats, requests: int, rule: Rule) -> Integers:
    batch, rows, columns = costs.shape
    requests = min(requests, columns)
    column_of = np.full((batch, rows), UNASSIGNED)
    score, taken, best = (
        np.empty((rows, columns)),
        np.empty(columns, np.bool_),
        np.empty(rule.depth),
    )
    by_row, by_column = np.empty((3, rows), np.int64), np.empty((3, columns), np.int64)
    for index in range(batch):
        draft = _Draft(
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
        chargeable = _survey_slots(draft)
        # The middle stage is for requests that forbidden pairs kept from the unneeded vehicles.
        for first, end, spared in (
            (0, requests, chargeable),
            (0, requests, 0),
            (requests, columns, 0),
        ):
            _fill(draft, first, end, spared, rule, best)
    return column_of


@kernel(allocates=False)
def _survey_slots(draft: _Draft) -> int:
    """Count each row's slots and each slot's demand. Returns about how many vehicles can charge."""
    rows, columns = draft.cost.shape
    for column in range(columns):
        draft.demand[column], draft.taken[column] = 0, False
    chargeable = 0
    for row in range(rows):
        draft.slots[row], seated = 0, False
        for column in range(draft.requests, columns):
            if draft.cost[row, column] < np.inf:
                draft.slots[row] += 1
                draft.demand[column] += 1
                if not seated and not draft.taken[column]:
                    seated = draft.taken[column] = True
        chargeable += seated
    for column in range(columns):
        draft.taken[column] = False
    return chargeable


@kernel(allocates=False)
def _fill(draft: _Draft, first: int, end: int, spared: int, rule: Rule, best: Floats) -> None:
    """Take pairs in columns [first, end), and spare that many needed vehicles if others suffice."""
    _count_options(draft, first, end)
    rows = draft.rows[: _list_open_rows(draft, True)]
    columns = draft.columns[: _list_open_columns(draft, first, end)]
    quota = len(columns) - (len(rows) - spared) if spared else len(rows)
    _score(draft, rows, columns, spared > 0)
    while len(columns):
        rows = draft.rows[: _list_open_rows(draft, quota > 0)]
        row, column = pick(draft.score, rows, columns, rule, best)
        if row == UNASSIGNED:
            return
        quota -= spared > 0 and _is_needed(draft, row)
        draft.column_of[row], draft.taken[column] = column, True
        for slot in range(draft.requests, len(draft.taken)):
            draft.demand[slot] -= draft.cost[row, slot] < np.inf
        columns = draft.columns[: _list_open_columns(draft, first, end)]


@inner_kernel
def _count_options(draft: _Draft, first: int, end: int) -> None:
    for column in range(first, end):
        draft.column_options[column] = 0
    for row in range(len(draft.cost)):
        draft.row_options[row] = 0
        if draft.column_of[row] == UNASSIGNED:
            for column in range(first, end):
                allowed = draft.cost[row, column] < np.inf and not draft.taken[column]
                draft.row_options[row] += allowed
                draft.column_options[column] += allowed


@inner_kernel
def _score(draft: _Draft, rows: Integers, columns: Integers, slots_follow: bool) -> None:
    """A needed vehicle that takes a request saves its drive to a station."""
    for row in rows:
        saved = 0.0
        if slots_follow and _is_needed(draft, row):
            saved = np.inf
            for slot in range(draft.requests, len(draft.taken)):
                saved = min(saved, draft.cost[row, slot])
        for column in columns:
            draft.score[row, column] = draft.cost[row, column] - saved
    centre(draft.score, rows, columns)


@inner_kernel
def _is_needed(draft: _Draft, row: int) -> bool:
    if draft.slots[row]:
        for slot in range(draft.requests, len(draft.taken)):
            if draft.cost[row, slot] < np.inf and draft.demand[slot] <= draft.slots[row]:
                return True
    return False


@inner_kernel
def _list_open_rows(draft: _Draft, with_needed: bool) -> int:
    count = 0
    for row in range(len(draft.cost)):
        is_open = draft.column_of[row] == UNASSIGNED and draft.row_options[row] > 0
        if is_open and (with_needed or not _is_needed(draft, row)):
            draft.rows[count] = row
            count += 1
    return count


@inner_kernel
def _list_open_columns(draft: _Draft, first: int, end: int) -> int:
    count = 0
    for column in range(first, end):
        if not draft.taken[column] and draft.column_options[column] > 0:
            draft.columns[count] = column
            count += 1
    return count
