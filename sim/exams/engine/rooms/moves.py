"""The moves, by name and by number. Each keeps every hard rule."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import Model
from sim.exams.engine.moves.ejection import eject
from sim.exams.engine.moves.exchanges import kempe_chain, swap, whole_periods
from sim.exams.engine.moves.proposals import LONG_SHOTS_PER_TRY, learn_improvement, learn_reach
from sim.exams.engine.rooms.groups import VIOLATION_POINTS
from sim.exams.engine.rooms.limits import shift_loads
from sim.exams.engine.rooms.model import NO_ROOM, RoomModel, listed
from sim.exams.engine.rooms.reseating import any_room, enqueue, reseat
from sim.exams.engine.rooms.seating import NO_SEATS, copy_parts, sit
from sim.exams.engine.rooms.state import RoomState
from sim.exams.engine.state import State, place
from sim.search import NO_MOVE, Effort, below

MOVES = ("eject", "kempe", "swap", "periods", "best-room", "other-room")
_EJECT, _KEMPE, _SWAP, _PERIODS, _BEST_ROOM, _OTHER_ROOM = range(len(MOVES))
EFFORTS = {  # that of `periods` grows with the exams in one
    "eject": Effort(80, 250, 250),
    "kempe": Effort(70, 600, 500),
    "swap": Effort(23, 400, 500),
    "best-room": Effort(65, 0, 0),
    "other-room": Effort(300, 0, 100),
}
BEYOND_REACH, REACH_STEP = 0.002, 0.2
LONG_CHAIN = 6  # exams; so many pack better as they were than afresh


@inner_kernel
def propose_move(state: RoomState, move: int) -> float:
    model, periods, totals = state.model.periods, state.periods, state.totals[0]
    if totals.unplaced:
        return NO_MOVE
    if move >= _BEST_ROOM:
        return _change_room(state, move == _OTHER_ROOM)
    if len(model.seats) < 2:
        return NO_MOVE
    if move == _EJECT:
        change = eject(model, periods)
    elif move == _KEMPE:
        change = kempe_chain(model, periods)
    elif move == _SWAP:
        change = swap(model, periods)
    else:
        change = whole_periods(model, periods)
    # Rooms and limits take longer to weigh than periods, and seldom make up for a large rise.
    if change > totals.reach and (
        change > VIOLATION_POINTS / 2 or below(state.random, LONG_SHOTS_PER_TRY)
    ):
        return NO_MOVE
    totals.lead = change
    return change + _weigh_rooms_and_limits(state, move == _SWAP)


@kernel(allocates=False)
def apply_move(state: RoomState) -> None:
    model, periods, hall, totals = state.model, state.periods, state.hall, state.totals[0]
    before = periods.totals[0].points
    for number in hall.queue[: totals.moving]:
        exam = model.exams[number]
        sit(model, hall, hall.parts, exam, periods.period[exam.group], -1)
    for index in range(periods.totals[0].proposed):
        group, target = periods.exams[index], periods.targets[index]
        shift_loads(model.limits, state.loads, group, periods.period[group], target)
        place(model.periods, periods, group, target)
    for number in hall.queue[: totals.moving]:
        exam = model.exams[number]
        copy_parts(hall.drafts, hall.parts, exam)
        sit(model, hall, hall.parts, exam, periods.period[exam.group], 1)
    totals.points += totals.added
    if periods.totals[0].proposed:
        learn_reach(periods)
        learn_improvement(model.periods, periods, before - periods.totals[0].points - totals.added)
        totals.reach = 1 + (totals.reach - 1) * (1 - REACH_STEP * BEYOND_REACH)
        totals.reach *= 1 + REACH_STEP * (totals.lead > totals.reach)


@inner_kernel
def _change_room(state: RoomState, at_random: bool) -> float:
    """An exam takes the best room or any, and those in its way there take the best that is left."""
    model, totals = state.model, state.totals[0]
    number = below(state.random, len(model.exams))
    exam = model.exams[number]
    if len(model.rooms) < 2 or exam.fixed:
        return NO_MOVE
    period = state.periods.period[exam.group]
    wanted = any_room(model, exam, state.random) if at_random else NO_ROOM
    freed = enqueue(model, state.hall, number, period, period, 0)
    points, totals.moving = reseat(model, state.periods, state.hall, 1, False, wanted)
    totals.added, state.periods.totals[0].proposed = freed + points, 0
    return NO_MOVE if points == NO_SEATS else totals.added


@kernel(allocates=False)
def _weigh_rooms_and_limits(state: RoomState, may_clash: bool) -> float:
    model, periods, hall, totals = state.model, state.periods, state.hall, state.totals[0]
    proposed, count, added = periods.totals[0].proposed, 0, 0
    if not _keeps_ties(model, periods, proposed, may_clash):
        return NO_MOVE
    if len(model.rooms):
        for index in range(proposed):
            group, source = model.groups[periods.exams[index]], periods.period[periods.exams[index]]
            for exam in range(group.first_exam, group.end_exam):
                added += enqueue(model, hall, exam, source, periods.targets[index], count)
                count += 1
        points, count = reseat(model, periods, hall, count, count >= LONG_CHAIN, NO_ROOM)
        if points == NO_SEATS:
            return NO_MOVE
        added += points
    broken = 0
    for is_undoing in (False, True):
        for index in range(proposed if len(model.limits.windows) else 0):
            group = periods.exams[index]
            ends = periods.period[group], periods.targets[index]
            points, over = shift_loads(
                model.limits, state.loads, group, ends[int(is_undoing)], ends[1 - is_undoing]
            )
            if not is_undoing:
                added, broken = added + points, broken + over
    totals.moving, totals.added = count, added
    return NO_MOVE if broken > 0 else added


@inner_kernel
def _keeps_ties(model: RoomModel, periods: State, proposed: int, may_clash: bool) -> bool:
    """A swap looks only at shared students, so it may bring together exams that are kept apart."""
    keeps, period, turn = True, periods.period, model.turn
    _trade_targets(periods, proposed)
    for group in periods.exams[:proposed]:
        for other in listed(model.later, group):
            keeps &= turn[period[group]] < turn[period[other]]
        for other in listed(model.sooner, group):
            keeps &= turn[period[other]] < turn[period[group]]
        if may_clash and periods.rivals_in[group, period[group]]:
            partner = periods.exams[0] + periods.exams[1] - group
            keeps &= are_rivals(model.periods, group, partner)
    _trade_targets(periods, proposed)
    return keeps


@inner_kernel
def _trade_targets(periods: State, proposed: int) -> None:
    for index, group in enumerate(periods.exams[:proposed]):
        periods.period[group], periods.targets[index] = (
            periods.targets[index],
            periods.period[group],
        )


@inner_kernel
def are_rivals(model: Model, group: int, other: int) -> bool:
    return bool(model.rival_bits[group, other >> 6] >> np.uint64(other & 63) & np.uint64(1))
