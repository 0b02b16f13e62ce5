"""The exam paper's four heuristics. Each moves one exam, and may break a hard constraint."""

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import PeriodModel
from sim.exams.engine.moves.proposals import other_period, propose_one
from sim.exams.engine.state import PeriodState, points_in
from sim.search import NO_MOVE, below

CLASHES, SEATS, SPACING = range(3)
EXAMS_DRAWN, PERIODS_DRAWN = 16, 8


@kernel(allocates=False)
def tournament(model: PeriodModel, state: PeriodState, constraint: int) -> float:
    """Of a few random exams, the worst under the constraint goes to the best of a few periods."""
    worst, most = -1, 0
    for _ in range(EXAMS_DRAWN):
        exam = below(state.random, len(state.period))
        offence = _offence(model, state, exam, constraint)
        if offence > most:
            worst, most = exam, offence
    if worst < 0:
        return NO_MOVE
    best, least = -1, NO_MOVE
    for _ in range(PERIODS_DRAWN):
        period = other_period(model, state, worst)
        change = propose_one(model, state, worst, period)
        if change < least:
            best, least = period, change
    state.proposed_periods[0] = best
    return least


@kernel(allocates=False)
def random_move(model: PeriodModel, state: PeriodState) -> float:
    exam = below(state.random, len(state.period))
    return propose_one(model, state, exam, other_period(model, state, exam))


@inner_kernel
def _offence(model: PeriodModel, state: PeriodState, exam: int, constraint: int) -> int:
    period = state.period[exam]
    if constraint == CLASHES:
        return state.shared_in[exam, period]
    if constraint == SEATS:
        return min(model.size[exam], state.seated[period] - model.seats[period])
    return points_in(model, state, exam, period)
