"""Build a valid timetable by placing groups one by one, and ejecting those in their way.

This is iterative forward search with weights. In each turn one waiting group goes to the period
where it ejects the least weight, and the groups that it ejects join the queue. Its own weight
rises whenever it has to eject others. So the groups that are hard to place come to stay, and the
easy ones make way. For a few turns, it is tabu for an ejected group to return to its period.
"""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.rooms.blocking import NO_WAY, NOBODY, next_in_the_way
from sim.exams.engine.rooms.placing import place_group, remove_group, set_solution
from sim.exams.engine.rooms.state import RoomState
from sim.exams.engine.state import UNPLACED
from sim.search import below, chance

STEPS_PER_TURN = 50  # a turn takes about as long as this many moves
MOST_TABU_TURNS = 10
TABU_WEIGHT = 1e9  # finite, so that a group with no other period can still return


class Workspace(NamedTuple):
    """The arrays of one construction, which its kernels cannot allocate themselves."""

    queue: np.ndarray  # a ring buffer of the groups that wait
    weight: np.ndarray  # (group)
    tabu_until: np.ndarray  # (group, period): a turn
    ejected: np.ndarray  # rows of a group and the period that it had
    # The next two are by period, and for the group whose turn it is.
    bounds: np.ndarray  # a lower bound on the handicap plus the weight that it would eject
    handicaps: np.ndarray  # a random number that breaks ties, plus TABU_WEIGHT if it is tabu
    best: np.ndarray  # the solution with the fewest unplaced groups so far


def place_fixed(state: RoomState) -> None:
    """Start from a timetable that has only the groups that have been sat."""
    model = state.model
    periods = np.where(model.groups["fixed"], model.periods.allowed.argmax(1), UNPLACED)
    set_solution(state, np.append(periods, model.earlier_parts))


def construct(state: RoomState, steps: int) -> int:
    """Place the unplaced groups, and end in the best state met. Returns the steps taken."""
    model = state.model.periods
    groups, periods = model.allowed.shape
    waiting = np.flatnonzero((state.periods.period == UNPLACED) & model.allowed.any(1))
    # A replan's earlier exams go first, and then those with many neighbours, many students or
    # few allowed periods.
    hardness = np.diff(model.first_neighbour) / groups + model.size / (model.seats.max() + 1)
    hardness += 1 / model.allowed.sum(1).clip(1)
    in_turn = np.lexsort([-hardness[waiting], model.earlier[waiting] == UNPLACED])
    work = Workspace(
        queue=np.resize(waiting[in_turn], groups),
        weight=np.ones(groups),
        tabu_until=np.zeros((groups, periods), np.int64),
        ejected=np.zeros((groups, 2), np.int64),
        bounds=np.zeros(periods),
        handicaps=np.zeros(periods),
        best=state.solution.copy(),
    )
    turns = _place_all(state, work, len(waiting), math.ceil(steps / STEPS_PER_TURN))
    set_solution(state, work.best)
    return turns * STEPS_PER_TURN


@kernel(allocates=False)
def _place_all(state: RoomState, work: Workspace, waiting: int, turns: int) -> int:
    """Take turns until the queue is empty or `turns` are spent. Returns the turns taken.

    The first `waiting` groups go in the queue's order. After that, the next is drawn at random.
    """
    queue = work.queue
    fewest = state.totals[0].unplaced
    turn, end = 0, waiting  # the ends of the queue, which are taken modulo its length
    while turn < min(end, turns):
        drawn = (turn + below(state.random, end - turn) * (turn >= waiting)) % len(queue)
        group = queue[drawn]
        queue[drawn] = queue[turn % len(queue)]
        turn += 1
        _bound_periods(state, work, group, turn)
        period, count = _clear_lightest_period(state, work, group)
        if period != UNPLACED:
            place_group(state, group, period)
        if count > 0:
            work.weight[group] += 1
        for index in range(count):
            other, left = work.ejected[index, 0], work.ejected[index, 1]
            work.tabu_until[other, left] = turn + 1 + below(state.random, MOST_TABU_TURNS)
            queue[end % len(queue)] = other
            end += 1
        if turn >= min(waiting, turns) and state.totals[0].unplaced < fewest:
            fewest = state.totals[0].unplaced
            for index, value in enumerate(state.solution):
                work.best[index] = value
    return turn


@inner_kernel
def _bound_periods(state: RoomState, work: Workspace, group: int, turn: int) -> None:
    """Fill in `handicaps` and `bounds`. A group must eject at least its neighbours in a period."""
    model = state.model.periods
    for period in range(len(work.bounds)):
        handicap = 0.0 if period == model.earlier[group] else chance(state.random)
        work.handicaps[period] = handicap + TABU_WEIGHT * (work.tabu_until[group, period] > turn)
        work.bounds[period] = work.handicaps[period] if model.allowed[group, period] else np.inf
    for neighbour in model.neighbour[
        model.first_neighbour[group] : model.first_neighbour[group + 1]
    ]:
        if state.periods.period[neighbour] != UNPLACED:
            work.bounds[state.periods.period[neighbour]] += work.weight[neighbour]


@inner_kernel
def _clear_lightest_period(state: RoomState, work: Workspace, group: int) -> tuple[int, int]:
    """Eject the groups in this one's way, in the period where that costs the least weight.

    The true cost is known only by ejecting. So periods are tried and restored, from the lowest
    bound up, until no bound can beat the best. That period is then cleared again, in a last pass.
    Returns the period, or UNPLACED, and how many rows of `work.ejected` were filled.
    """
    best, least = UNPLACED, np.inf
    while True:
        period = _lowest(work.bounds)
        is_last = work.bounds[period] >= least
        if is_last and best == UNPLACED:
            return UNPLACED, 0
        if is_last:
            period, least = best, np.inf
        work.bounds[period] = np.inf
        handicap = work.handicaps[period]
        count, weight = _eject_blockers(state, work, group, period, least - handicap)
        if weight < np.inf and (is_last or weight + handicap <= work.bounds[_lowest(work.bounds)]):
            return period, count
        for index in range(count):
            place_group(state, work.ejected[index, 0], work.ejected[index, 1])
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
def _eject_blockers(
    state: RoomState, work: Workspace, group: int, period: int, most: float
) -> tuple[int, float]:
    """Eject groups until this one fits the period. Returns how many, and their weight.

    The weight is infinite if the group cannot fit, or only at a weight of `most` or more.
    """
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
        remove_group(state, other)
        count += 1
