"""What all moves share: drawing an exam and a period, pruning, and pricing a proposal.

A move leaves its proposal in the state, and returns the change in cost or `NO_MOVE`.
"""

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import PeriodModel
from sim.exams.engine.state import PeriodState, shift_points
from sim.search import NO_MOVE, below

PRUNED_TRIED_ONE_IN = 16  # so that the cutoff can rise, and no move is impossible
SHARE_OVER_CUTOFF = 0.02
CUTOFF_STEP = 0.2
IMPROVEMENTS_REMEMBERED = 200  # the span of their moving average


@inner_kernel
def draw_exam(model: PeriodModel, state: PeriodState) -> int:
    return int(model.draws[state.totals[0].octave, below(state.random, model.draws.shape[1])])


@inner_kernel
def other_period(model: PeriodModel, state: PeriodState, exam: int) -> int:
    """A random period other than the exam's own."""
    period = below(state.random, len(model.seats) - 1)
    return period + (period >= state.period[exam])


@inner_kernel
def should_prune(model: PeriodModel, state: PeriodState, exam: int, period: int) -> bool:
    """Whether to give up on a move of several exams, because its first exam alone costs too much.

    Pricing the rest takes most of the time, and seldom makes up for a large rise. The cutoff is
    learnt from the moves that were accepted, so it suits any acceptance rule and temperature.
    """
    totals = state.totals[0]
    totals.partial_change = shift_points(model, state, exam, period)
    return totals.partial_change > totals.cutoff and below(state.random, PRUNED_TRIED_ONE_IN) > 0


@inner_kernel
def update_cutoff(state: PeriodState) -> None:
    """After a move is made, track a high quantile of accepted moves' partial changes.

    The cutoff falls a little after every move, and rises by a step after one that exceeded it. So
    it settles where about `SHARE_OVER_CUTOFF` of them do.
    """
    totals = state.totals[0]
    totals.cutoff = 1 + (totals.cutoff - 1) * (1 - CUTOFF_STEP * SHARE_OVER_CUTOFF)
    if totals.partial_change > totals.cutoff:
        totals.cutoff *= 1 + CUTOFF_STEP


@inner_kernel
def update_improvement(model: PeriodModel, state: PeriodState, saved: int) -> None:
    """After a move is made, update the usual improvement, and so the row to draw exams from.

    The usual improvement stands in for a temperature, which not every acceptance rule has.
    """
    totals = state.totals[0]
    if saved > 0:
        totals.improvement += (saved - totals.improvement) / IMPROVEMENTS_REMEMBERED
        usual = totals.improvement / (1 << totals.octave)
        octave = totals.octave + (usual >= 2) - (usual < 1)
        totals.octave = max(0, min(octave, len(model.draws) - 1))


@inner_kernel
def clash_shift(state: PeriodState, exam: int, period: int) -> int:
    """The clashes that it would add to move this exam to the period, and no other exam."""
    return state.shared_in[exam, period] - state.shared_in[exam, state.period[exam]]


@inner_kernel
def propose_one(model: PeriodModel, state: PeriodState, exam: int, period: int) -> float:
    state.proposed_exams[0], state.proposed_periods[0] = exam, period
    points = shift_points(model, state, exam, period)
    return propose(model, state, 1, points, clash_shift(state, exam, period))


@inner_kernel
def propose(model: PeriodModel, state: PeriodState, count: int, points: int, clashes: int) -> float:
    """Propose that the first `count` listed exams go to their periods, and return the change.

    The caller has counted the added points and clashes. This adds the seats and allowed periods.
    """
    state.totals[0].proposed = count
    violations = clashes + (_missing_seats_added(model, state, count) if model.has_rules else 0.0)
    return points + model.violation_points * violations


@kernel(allocates=False)
def _missing_seats_added(model: PeriodModel, state: PeriodState, count: int) -> float:
    """The added missing seats, or `NO_MOVE` if a period is not allowed. It tries, then undoes."""
    for index in range(count):
        if not model.allowed[state.proposed_exams[index], state.proposed_periods[index]]:
            return NO_MOVE
    added = 0
    for index in range(count):
        exam = state.proposed_exams[index]
        added += _seat(model, state, state.period[exam], -model.size[exam])
        added += _seat(model, state, state.proposed_periods[index], model.size[exam])
    for index in range(count):
        exam = state.proposed_exams[index]
        state.seated[state.period[exam]] += model.size[exam]
        state.seated[state.proposed_periods[index]] -= model.size[exam]
    return added


@inner_kernel
def _seat(model: PeriodModel, state: PeriodState, period: int, students: int) -> int:
    """Add students to a period, or take them away. Returns the change in its missing seats."""
    over = state.seated[period] - model.seats[period]
    state.seated[period] += students
    return max(0, over + students) - max(0, over)
