"""Moves that trade exams between two periods."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import PeriodModel
from sim.exams.engine.moves.proposals import (
    clash_shift,
    draw_exam,
    other_period,
    propose,
    should_prune,
)
from sim.exams.engine.state import PeriodState, list_bits, shared_by, shift_points
from sim.search import NO_MOVE, below

# Most longer chains hold nearly all of both periods, and are hardly ever accepted. So a chain is
# given up beyond this many exams, except in one try out of ANY_LENGTH_ONE_IN.
USUAL_CHAIN = 10
ANY_LENGTH_ONE_IN = 4


@inner_kernel
def kempe_chain(model: PeriodModel, state: PeriodState) -> float:
    """Move an exam to another period, its neighbours there the other way, and so on.

    The chain is the exam's connected component among the exams of the two periods, found by
    breadth-first search. Exchanging it neither adds nor removes a clash.
    """
    exam = draw_exam(model, state)
    one, other = state.period[exam], other_period(model, state, exam)
    longest = USUAL_CHAIN if below(state.random, ANY_LENGTH_ONE_IN) else len(state.period)
    if 2 * state.neighbours_in[exam, other] > longest or should_prune(model, state, exam, other):
        return NO_MOVE
    unmoved = state.scratch_bits
    for word in range(len(unmoved)):
        unmoved[word] = state.member_bits[one, word] | state.member_bits[other, word]
    unmoved[exam >> 6] ^= np.uint64(1) << np.uint64(exam & 63)
    state.proposed_exams[0] = exam
    count, done = 1, 0
    while done < count:
        exam = state.proposed_exams[done]
        # Each exam after the first has one neighbour that is in the chain already.
        if state.neighbours_in[exam, one] + state.neighbours_in[exam, other] > (done > 0):
            for word in range(len(unmoved)):
                drawn_in = model.neighbour_bits[exam, word] & unmoved[word]
                unmoved[word] ^= drawn_in
                count = list_bits(state, word, drawn_in, count)
            if count > longest:
                return NO_MOVE
        done += 1
    return _exchange(model, state, count, one, other)


@kernel(allocates=False)
def whole_periods(model: PeriodModel, state: PeriodState) -> float:
    """Two periods trade all their exams."""
    exam = draw_exam(model, state)
    count = 0
    one, other = state.period[exam], other_period(model, state, exam)
    for word in range(len(state.scratch_bits)):
        count = list_bits(
            state, word, state.member_bits[one, word] | state.member_bits[other, word], count
        )
    return _exchange(model, state, count, one, other)


@kernel(allocates=False)
def swap(model: PeriodModel, state: PeriodState) -> float:
    """Two exams trade places, if that adds no clash."""
    a, b = draw_exam(model, state), draw_exam(model, state)
    one, other = state.period[a], state.period[b]
    if one == other or state.neighbours_in[a, other] > 1 or state.neighbours_in[b, one] > 1:
        return NO_MOVE
    # Each exam's own figures assume that the other stays, so the students of both are miscounted.
    both = 2 * shared_by(model, a, b)
    clashes = clash_shift(state, a, other) + clash_shift(state, b, one) - both
    if clashes > 0:
        return NO_MOVE
    state.proposed_exams[0], state.proposed_periods[0] = a, other
    state.proposed_exams[1], state.proposed_periods[1] = b, one
    points = shift_points(model, state, a, other) + shift_points(model, state, b, one)
    return propose(model, state, 2, points + both * model.spacing[one, other], clashes)


@inner_kernel
def _exchange(model: PeriodModel, state: PeriodState, count: int, one: int, other: int) -> float:
    """Propose that each of the `count` listed exams goes to the other of the two periods.

    All their neighbours in those periods must be listed too. Any two listed exams then stay as far
    apart as they were, which the second term corrects for.
    """
    points = 0
    for index in range(count):
        exam = state.proposed_exams[index]
        target = state.proposed_periods[index] = one + other - state.period[exam]
        points += shift_points(model, state, exam, target)
        points += clash_shift(state, exam, target) * model.spacing[one, other]
    return propose(model, state, count, points, 0)
