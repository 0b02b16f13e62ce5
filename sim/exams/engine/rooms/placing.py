"""Add a whole group to a timetable or remove it, and replace a whole solution."""

import numpy as np

from data.compiled import kernel
from sim.exams.engine.rooms.limits import shift_loads
from sim.exams.engine.rooms.occupancy import count_seated
from sim.exams.engine.rooms.state import RoomState
from sim.exams.engine.state import UNPLACED, place, points_in


@kernel(allocates=False)
def place_group(state: RoomState, group: int, period: int) -> None:
    """Put an unplaced group in a period, in the rooms that its exams' parts already name."""
    _count(state, group, UNPLACED, period)
    place(state.model.periods, state.periods, group, period)


@kernel(allocates=False)
def remove_group(state: RoomState, group: int) -> None:
    """Make a group unplaced. Its exams' parts are kept, so that it can be put back."""
    model, periods = state.model.periods, state.periods
    period = periods.period[group]
    _count(state, group, period, UNPLACED)
    periods.totals[0].points -= points_in(model, periods, group, period)
    periods.seated[period] -= model.size[group]
    periods.member_bits[period, group >> 6] ^= np.uint64(1) << np.uint64(group & 63)
    periods.period[group] = UNPLACED
    for edge in range(model.first_neighbour[group], model.first_neighbour[group + 1]):
        periods.shared_in[model.neighbour[edge], period] -= model.shared[edge]
        periods.neighbours_in[model.neighbour[edge], period] -= 1


@kernel(allocates=False)
def _count(state: RoomState, group: int, source: int, target: int) -> None:
    """Update the rooms and limits for a group. One of `source` and `target` is UNPLACED."""
    model, totals = state.model, state.totals[0]
    sign = 1 if source == UNPLACED else -1
    totals.unplaced -= sign
    totals.points += shift_loads(model.limits, state.loads, group, source, target)[0]
    for exam in model.exams[model.groups[group].first_exam : model.groups[group].end_exam]:
        totals.points += count_seated(
            model, state.occupancy, state.occupancy.parts, exam, max(source, target), sign
        )


def set_solution(state: RoomState, solution: np.ndarray) -> None:
    _remove_all(state)
    groups = len(state.model.groups)
    state.solution[groups:] = solution[groups:]
    _place_all(state, solution[:groups])


@kernel(allocates=False)
def _remove_all(state: RoomState) -> None:
    for group, period in enumerate(state.periods.period):
        if period != UNPLACED:
            remove_group(state, group)


@kernel(allocates=False)
def _place_all(state: RoomState, periods: np.ndarray) -> None:
    for group, period in enumerate(periods):
        if period != UNPLACED:
            place_group(state, group, period)
