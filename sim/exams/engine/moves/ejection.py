"""An ejection chain of depth one, which is the move that does most of the search's work."""

import numpy as np

from data.compiled import inner_kernel
from sim.exams.engine.model import PeriodModel
from sim.exams.engine.moves.proposals import draw_exam, other_period, propose, should_prune
from sim.exams.engine.state import PeriodState, list_bits, shared_by, shift_points
from sim.exams.engine.vectors import LANES, trailing_zeros, zero_bits
from sim.search import NO_MOVE

MOST_EJECTED = 5


@inner_kernel
def eject(model: PeriodModel, state: PeriodState) -> float:
    """Move an exam, and send each of its neighbours there to its own best clash-free period.

    The ejected exams were in one period, so they share no student, and each can be priced alone.
    """
    exam = draw_exam(model, state)
    source = state.period[exam]
    target = other_period(model, state, exam)
    if state.neighbours_in[exam, target] > MOST_EJECTED or should_prune(model, state, exam, target):
        return NO_MOVE
    state.proposed_exams[0] = exam
    state.proposed_periods[0] = target
    count = 1
    points = int(state.totals[0].partial_change)  # `should_prune` has just priced the first exam
    if state.neighbours_in[exam, target]:
        for word in range(len(state.scratch_bits)):
            ejected = model.neighbour_bits[exam, word] & state.member_bits[target, word]
            count = list_bits(state, word, ejected, count)
    for index in range(1, count):
        period, added = _best_way_out(model, state, state.proposed_exams[index], exam)
        if period < 0:
            return NO_MOVE
        state.proposed_periods[index] = period
        points += added
    return propose(model, state, count, points, -state.shared_in[exam, source])


@inner_kernel
def _best_way_out(
    model: PeriodModel, state: PeriodState, ejected: int, exam: int
) -> tuple[int, int]:
    """The best period for an exam that `exam` ejects, or -1, and the points that going there adds.

    The running counts still have `exam` in its old period, so the terms in `shared` correct for
    its move. An exam that already has a clash is not ejected.
    """
    vacated = state.period[exam]
    taken = state.period[ejected]
    neighbours_in = state.neighbours_in[ejected]
    best, least = -1, 2**62
    shared = 0
    for first in range(0, len(neighbours_in) if neighbours_in[taken] == 0 else 0, 64):
        free = _free_periods(neighbours_in, first) & ~_bit(taken - first)
        # The vacated period becomes free if `exam` is the only neighbour there.
        free |= _bit(vacated - first) * np.uint64(neighbours_in[vacated] == 1)
        if free:
            shared = shared_by(model, exam, ejected)
        while free:
            period = first + int(np.intp(trailing_zeros(free)))
            free &= free - np.uint64(1)
            if not model.has_rules or _may_take(
                model, state, ejected, period, model.size[exam] * (period == vacated)
            ):
                points = shift_points(model, state, ejected, period)
                points += shared * (model.spacing[taken, period] - model.spacing[vacated, period])
                best = period if points < least else best
                least = min(points, least)
    return best, least + shared * model.spacing[vacated, taken]


@inner_kernel
def _free_periods(neighbours_in: np.ndarray, first: int) -> np.uint64:
    """A bit for each of the 64 periods from `first` that has no neighbour."""
    free = np.uint64(0)
    for start in range(first, min(first + 64, len(neighbours_in)), LANES):
        free |= zero_bits(neighbours_in, start) << np.uint64(start - first)
    return free


@inner_kernel
def _bit(place: int) -> np.uint64:
    """A word with only this bit set, or 0 if the place is outside the word."""
    return np.uint64(0 <= place < 64) << np.uint64(place & 63)


@inner_kernel
def _may_take(model: PeriodModel, state: PeriodState, exam: int, period: int, freed: int) -> bool:
    """Whether the period is allowed, and can seat the exam once `freed` seats are given up."""
    return (
        model.allowed[exam, period]
        and state.seated[period] + model.size[exam] - freed <= model.seats[period]
    )
