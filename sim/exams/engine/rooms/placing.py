"""A whole group into a timetable that lacks it, and out again."""

import numpy as np

from data.compiled import kernel
from sim.exams.engine.rooms.limits import shift_loads
from sim.exams.engine.rooms.seating import sit
from sim.exams.engine.rooms.state import RoomState
from sim.exams.engine.state import UNPLACED, place, points_in


@kernel(allocates=False)
def put(state: RoomState, group: int, period: int) -> None:
    """Into the rooms that its exams' parts name."""
    _count(state, group, UNPLACED, period)
    place(state.model.periods, state.periods, group, period)


@kernel(allocates=False)
def lift(state: RoomState, group: int) -> None:
    """Its exams' parts stay, so that it can be put back."""
    model, periods = state.model.periods, state.periods
    period = periods.period[group]
    _count(state, group, period, UNPLACED)
    periods.totals[0].points -= points_in(model, periods, group, period)
    periods.seated[period] -= model.size[group]
    periods.member_bits[period, group >> 6] ^= np.uint64(1) << np.uint64(group & 63)
    periods.period[group] = UNPLACED
    for link in range(model.first_rival[group], model.first_rival[group + 1]):
        periods.shared_in[model.rival[link], period] -= model.shared[link]
        periods.rivals_in[model.rival[link], period] -= 1


@kernel(allocates=False)
def _count(state: RoomState, group: int, source: int, target: int) -> None:
    model, totals, sign = state.model, state.totals[0], 1 if source == UNPLACED else -1
    totals.unplaced -= sign
    totals.points += shift_loads(model.limits, state.loads, group, source, target)[0]
    for exam in model.exams[model.groups[group].first_exam : model.groups[group].end_exam]:
        totals.points += sit(model, state.hall, state.hall.parts, exam, max(source, target), sign)


def set_solution(state: RoomState, solution: np.ndarray) -> None:
    _lift_all(state)
    groups = len(state.model.groups)
    state.solution[groups:] = solution[groups:]
    _put_all(state, solution[:groups])


@kernel(allocates=False)
def _lift_all(state: RoomState) -> None:
    for group, period in enumerate(state.periods.period):
        if period != UNPLACED:
            lift(state, group)


@kernel(allocates=False)
def _put_all(state: RoomState, periods: np.ndarray) -> None:
    for group, period in enumerate(periods):
        if period != UNPLACED:
            put(state, group, period)
