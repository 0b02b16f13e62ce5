"""What all moves share. A move leaves its proposal in the state, and returns the change in cost."""

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import Model
from sim.exams.engine.state import State, shift_points
from sim.search import NO_MOVE, below

LONG_SHOTS_PER_TRY = 16
BEYOND_REACH, REACH_STEP = 0.02, 0.2
IMPROVEMENTS_REMEMBERED = 200


@inner_kernel
def draw_exam(model: Model, state: State) -> int:
    return int(model.draws[state.totals[0].octave, below(state.random, model.draws.shape[1])])


@inner_kernel
def other_period(model: Model, state: State, exam: int) -> int:
    period = below(state.random, len(model.seats) - 1)
    return period + (period >= state.period[exam])


@inner_kernel
def is_long_shot(model: Model, state: State, exam: int, period: int) -> bool:
    """Whether to give up on a compound move, because its first part alone costs too much.

    "Too much" is learnt from the moves that were made, so it suits any acceptance rule.
    """
    totals = state.totals[0]
    totals.lead = shift_points(model, state, exam, period)
    return totals.lead > totals.reach and below(state.random, LONG_SHOTS_PER_TRY) > 0


@inner_kernel
def learn_reach(state: State) -> None:
    """After a move is made. The reach settles where `BEYOND_REACH` of such moves exceed it."""
    totals = state.totals[0]
    totals.reach = 1 + (totals.reach - 1) * (1 - REACH_STEP * BEYOND_REACH)
    if totals.lead > totals.reach:
        totals.reach *= 1 + REACH_STEP


@inner_kernel
def learn_improvement(model: Model, state: State, saved: int) -> None:
    """After a move is made. The usual improvement stands in for a temperature, under any rule."""
    totals = state.totals[0]
    if saved > 0:
        totals.improvement += (saved - totals.improvement) / IMPROVEMENTS_REMEMBERED
        usual = totals.improvement / (1 << totals.octave)
        octave = totals.octave + (usual >= 2) - (usual < 1)
        totals.octave = max(0, min(octave, len(model.draws) - 1))


@inner_kernel
def clash_shift(state: State, exam: int, period: int) -> int:
    return state.shared_in[exam, period] - state.shared_in[exam, state.period[exam]]


@inner_kernel
def propose_one(model: Model, state: State, exam: int, period: int) -> float:
    state.exams[0], state.targets[0] = exam, period
    points = shift_points(model, state, exam, period)
    return propose(model, state, 1, points, clash_shift(state, exam, period))


@inner_kernel
def propose(model: Model, state: State, count: int, points: int, clashes: int) -> float:
    """The first `count` listed exams go to their targets. This adds the seats and the rules."""
    state.totals[0].proposed = count
    violations = clashes + (_missing_seats_added(model, state, count) if model.has_rules else 0.0)
    return points + model.violation_points * violations


@kernel(allocates=False)
def _missing_seats_added(model: Model, state: State, count: int) -> float:
    for index in range(count):
        if not model.allowed[state.exams[index], state.targets[index]]:
            return NO_MOVE
    added = 0
    for index in range(count):
        exam = state.exams[index]
        added += _seat(model, state, state.period[exam], -model.size[exam])
        added += _seat(model, state, state.targets[index], model.size[exam])
    for index in range(count):
        exam = state.exams[index]
        state.seated[state.period[exam]] += model.size[exam]
        state.seated[state.targets[index]] -= model.size[exam]
    return added


@inner_kernel
def _seat(model: Model, state: State, period: int, students: int) -> int:
    over = state.seated[period] - model.seats[period]
    state.seated[period] += students
    return max(0, over + students) - max(0, over)
