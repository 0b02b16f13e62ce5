"""The moves of the search with rooms, by name and by number. Each keeps every hard rule."""

from data.compiled import inner_kernel, kernel
from sim.exams.engine.moves.ejection import eject
from sim.exams.engine.moves.exchanges import kempe_chain, swap, whole_periods
from sim.exams.engine.moves.proposals import PRUNED_TRIED_ONE_IN, update_cutoff, update_improvement
from sim.exams.engine.rooms.groups import VIOLATION_POINTS
from sim.exams.engine.rooms.limits import shift_loads
from sim.exams.engine.rooms.model import NO_ROOM, RoomModel, listed
from sim.exams.engine.rooms.occupancy import copy_parts, count_seated
from sim.exams.engine.rooms.reseating import any_room, enqueue, reseat
from sim.exams.engine.rooms.seating import NO_SEATS
from sim.exams.engine.rooms.state import RoomState
from sim.exams.engine.state import PeriodState, are_neighbours, place
from sim.search import NO_MOVE, Effort, below

MOVES = ("eject", "kempe", "swap", "periods", "best-room", "other-room")
_EJECT, _KEMPE, _SWAP, _PERIODS, _BEST_ROOM, _OTHER_ROOM = range(len(MOVES))
# The effort of `periods` depends on the instance, so `RoomSearch.effort` computes it.
EFFORTS = {
    "eject": Effort(80, 250, 250),
    "kempe": Effort(70, 600, 500),
    "swap": Effort(23, 400, 500),
    "best-room": Effort(65, 0, 0),
    "other-room": Effort(300, 0, 100),
}
# For a second cutoff, before rooms are sought. It is learnt like that of `update_cutoff`.
SHARE_OVER_CUTOFF = 0.002
CUTOFF_STEP = 0.2
LONG_CHAIN = 6  # from this many exams on, a move packs better if they keep their rooms


@inner_kernel
def propose_move(state: RoomState, move: int) -> float:
    """Price a move of periods with the plain search, and if it is promising, find it rooms."""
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
    if change > totals.cutoff and (
        change > VIOLATION_POINTS / 2 or below(state.random, PRUNED_TRIED_ONE_IN)
    ):
        return NO_MOVE
    totals.partial_change = change
    return change + _weigh_rooms_and_limits(state, move == _SWAP)


@kernel(allocates=False)
def apply_move(state: RoomState) -> None:
    model, periods, occupancy, totals = state.model, state.periods, state.occupancy, state.totals[0]
    before = periods.totals[0].points
    for number in occupancy.queue[: totals.moving]:
        exam = model.exams[number]
        count_seated(model, occupancy, occupancy.parts, exam, periods.period[exam.group], -1)
    for index in range(periods.totals[0].proposed):
        group, target = periods.proposed_exams[index], periods.proposed_periods[index]
        shift_loads(model.limits, state.loads, group, periods.period[group], target)
        place(model.periods, periods, group, target)
    for number in occupancy.queue[: totals.moving]:
        exam = model.exams[number]
        copy_parts(occupancy.drafts, occupancy.parts, exam)
        count_seated(model, occupancy, occupancy.parts, exam, periods.period[exam.group], 1)
    totals.points += totals.added
    if periods.totals[0].proposed:
        update_cutoff(periods)
        update_improvement(model.periods, periods, before - periods.totals[0].points - totals.added)
        totals.cutoff = 1 + (totals.cutoff - 1) * (1 - CUTOFF_STEP * SHARE_OVER_CUTOFF)
        if totals.partial_change > totals.cutoff:
            totals.cutoff *= 1 + CUTOFF_STEP


@inner_kernel
def _change_room(state: RoomState, at_random: bool) -> float:
    """An exam takes its best room or a random one. Those that it displaces take the best left."""
    model, totals = state.model, state.totals[0]
    number = below(state.random, len(model.exams))
    exam = model.exams[number]
    if len(model.rooms) < 2 or exam.fixed:
        return NO_MOVE
    period = state.periods.period[exam.group]
    wanted = any_room(model, exam, state.random) if at_random else NO_ROOM
    freed = enqueue(model, state.occupancy, number, period, period, 0)
    points, totals.moving = reseat(model, state.periods, state.occupancy, 1, False, wanted)
    totals.added = freed + points
    state.periods.totals[0].proposed = 0  # no group changes its period
    return NO_MOVE if points == NO_SEATS else totals.added


@kernel(allocates=False)
def _weigh_rooms_and_limits(state: RoomState, may_clash: bool) -> float:
    """The points that the proposed move adds for rooms and limits, or `NO_MOVE`."""
    model, periods, occupancy, totals = state.model, state.periods, state.occupancy, state.totals[0]
    proposed = periods.totals[0].proposed
    count = added = 0
    if not _keeps_links(model, periods, proposed, may_clash):
        return NO_MOVE
    if len(model.rooms):
        for index in range(proposed):
            group, source = (
                model.groups[periods.proposed_exams[index]],
                periods.period[periods.proposed_exams[index]],
            )
            for exam in range(group.first_exam, group.end_exam):
                added += enqueue(
                    model, occupancy, exam, source, periods.proposed_periods[index], count
                )
                count += 1
        points, count = reseat(model, periods, occupancy, count, count >= LONG_CHAIN, NO_ROOM)
        if points == NO_SEATS:
            return NO_MOVE
        added += points
    # The loads are shifted to price the move, and then shifted back, since it is only proposed.
    broken = 0
    for is_undoing in (False, True):
        for index in range(proposed if len(model.limits.windows) else 0):
            group = periods.proposed_exams[index]
            ends = periods.period[group], periods.proposed_periods[index]
            points, over = shift_loads(
                model.limits, state.loads, group, ends[int(is_undoing)], ends[1 - is_undoing]
            )
            if not is_undoing:
                added += points
                broken += over
    totals.moving, totals.added = count, added
    return NO_MOVE if broken > 0 else added


@inner_kernel
def _keeps_links(model: RoomModel, periods: PeriodState, proposed: int, may_clash: bool) -> bool:
    """Whether the proposed move keeps the order of exams, and keeps apart those that must be.

    Only a swap `may_clash`: it looks at shared students, and exams that are apart may share none.
    """
    period = periods.period
    time_rank = model.time_rank
    keeps = True
    _trade_targets(periods, proposed)
    for group in periods.proposed_exams[:proposed]:
        for other in listed(model.successors, group):
            keeps &= time_rank[period[group]] < time_rank[period[other]]
        for other in listed(model.predecessors, group):
            keeps &= time_rank[period[other]] < time_rank[period[group]]
        if may_clash and periods.neighbours_in[group, period[group]]:
            partner = periods.proposed_exams[0] + periods.proposed_exams[1] - group
            keeps &= are_neighbours(model.periods, group, partner)
    _trade_targets(periods, proposed)
    return keeps


@inner_kernel
def _trade_targets(periods: PeriodState, proposed: int) -> None:
    """Exchange each moving group's period with its proposed one. A second call undoes that."""
    for index, group in enumerate(periods.proposed_exams[:proposed]):
        periods.period[group], periods.proposed_periods[index] = (
            periods.proposed_periods[index],
            periods.period[group],
        )
