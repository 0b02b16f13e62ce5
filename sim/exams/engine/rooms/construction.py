"""A valid timetable, by placing groups one by one and ejecting those in their way.

A group weighs more each time that it has to eject others, and goes where it ejects the least
weight. So the groups that are hard to place come to stay, and the easy ones make way.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.rooms.obstacles import NO_WAY, NOBODY, next_in_the_way
from sim.exams.engine.rooms.placing import lift, put, set_solution
from sim.exams.engine.rooms.state import RoomState
from sim.exams.engine.state import UNPLACED
from sim.search import below, chance

STEPS_PER_TURN = 50  # moves that take about as long as placing one group
MOST_BARRED_TURNS = 10
BARRED = 1e9  # a weight, so that a group with no other period still goes back


class Construction(NamedTuple):
    queue: np.ndarray  # a ring of the groups that wait
    weight: np.ndarray
    barred_until: np.ndarray  # (group, period): a turn
    ejected: np.ndarray  # rows of a group and the period that it had
    bounds: np.ndarray  # by period: the least weight that the group in turn would eject
    handicaps: np.ndarray  # by period: what breaks ties, and bars
    best: np.ndarray  # a solution


def place_fixed(state: RoomState) -> None:
    model = state.model
    periods = np.where(model.groups["fixed"], model.periods.allowed.argmax(1), UNPLACED)
    set_solution(state, np.append(periods, model.earlier_parts))


def construct(state: RoomState, steps: int) -> int:
    """Ends with as few groups unplaced as it met. Returns the steps taken."""
    model = state.model.periods
    groups, periods = model.allowed.shape
    waiting = np.flatnonzero((state.periods.period == UNPLACED) & model.allowed.any(1))
    hardness = np.diff(model.first_rival) / groups + model.size / (model.seats.max() + 1)
    hardness += 1 / model.allowed.sum(1).clip(1)
    in_turn = np.lexsort([-hardness[waiting], model.earlier[waiting] == UNPLACED])
    work = Construction(
        queue=np.resize(waiting[in_turn], groups),
        weight=np.ones(groups),
        barred_until=np.zeros((groups, periods), np.int64),
        ejected=np.zeros((groups, 2), np.int64),
        bounds=np.zeros(periods),
        handicaps=np.zeros(periods),
        best=state.solution.copy(),
    )
    turns = _place_all(state, work, len(waiting), -(-steps // STEPS_PER_TURN))
    set_solution(state, work.best)
    return turns * STEPS_PER_TURN


@kernel(allocates=False)
def _place_all(state: RoomState, work: Construction, waiting: int, turns: int) -> int:
    """Each group has a first turn in the queue's order. After that, turns are drawn."""
    queue, fewest, turn, end = work.queue, state.totals[0].unplaced, 0, waiting
    while turn < min(end, turns):
        drawn = (turn + below(state.random, end - turn) * (turn >= waiting)) % len(queue)
        group = queue[drawn]
        queue[drawn], turn = queue[turn % len(queue)], turn + 1
        _bound_periods(state, work, group, turn)
        period, count = _clear_lightest_period(state, work, group)
        if period != UNPLACED:
            put(state, group, period)
        work.weight[group] += count > 0
        for index in range(count):
            other, left = work.ejected[index, 0], work.ejected[index, 1]
            work.barred_until[other, left] = turn + 1 + below(state.random, MOST_BARRED_TURNS)
            queue[end % len(queue)], end = other, end + 1
        if turn >= min(waiting, turns) and state.totals[0].unplaced < fewest:
            fewest = state.totals[0].unplaced
            for index, value in enumerate(state.solution):
                work.best[index] = value
    return turn


@inner_kernel
def _bound_periods(state: RoomState, work: Construction, group: int, turn: int) -> None:
    model = state.model.periods
    for period in range(len(work.bounds)):
        handicap = 0.0 if period == model.earlier[group] else chance(state.random)
        work.handicaps[period] = handicap + BARRED * (work.barred_until[group, period] > turn)
        work.bounds[period] = work.handicaps[period] if model.allowed[group, period] else np.inf
    for rival in model.rival[model.first_rival[group] : model.first_rival[group + 1]]:
        if state.periods.period[rival] != UNPLACED:
            work.bounds[state.periods.period[rival]] += work.weight[rival]


@inner_kernel
def _clear_lightest_period(state: RoomState, work: Construction, group: int) -> tuple[int, int]:
    """Try periods from the lowest bound up. Returns the one cleared, and how many were ejected."""
    best, least = UNPLACED, np.inf
    while True:
        period = _lowest(work.bounds)
        is_last = work.bounds[period] >= least
        if is_last and best == UNPLACED:
            return UNPLACED, 0
        if is_last:
            period, least = best, np.inf
        work.bounds[period], handicap = np.inf, work.handicaps[period]
        count, weight = _make_way(state, work, group, period, least - handicap)
        if weight < np.inf and (is_last or weight + handicap <= work.bounds[_lowest(work.bounds)]):
            return period, count
        for index in range(count):
            put(state, work.ejected[index, 0], work.ejected[index, 1])
        if is_last:
            return UNPLACED, 0
        if weight + handicap < least:
            best, least = period, weight + handicap


@inner_kernel
def _lowest(values: np.ndarray) -> int:
    lowest = 0
    for index, value in enumerate(values):
        lowest = index if value < values[lowest] else lowest
    return lowest


@inner_kernel
def _make_way(
    state: RoomState, work: Construction, group: int, period: int, most: float
) -> tuple[int, float]:
    """Eject others. Returns how many, and their weight: infinite if `most` is not enough."""
    count, weight = 0, 0.0
    while True:
        other = next_in_the_way(state, group, period, work.weight)
        if other == NOBODY:
            return count, weight
        if other == NO_WAY or state.model.groups[other].fixed:
            return count, np.inf
        weight += work.weight[other]
        if weight >= most:
            return count, np.inf
        work.ejected[count, 0], work.ejected[count, 1] = other, state.periods.period[other]
        lift(state, other)
        count += 1
