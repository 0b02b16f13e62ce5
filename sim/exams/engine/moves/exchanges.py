"""Moves that trade exams between two periods."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import Model
from sim.exams.engine.moves.proposals import (
    clash_shift,
    draw_exam,
    is_long_shot,
    other_period,
    propose,
)
from sim.exams.engine.state import State, list_bits, shared_by, shift_points
from sim.search import NO_MOVE, below

# Most longer chains hold nearly all of both periods, and are hardly ever accepted.
USUAL_CHAIN, ANY_LENGTH_ONE_IN = 10, 4


@inner_kernel
def kempe_chain(model: Model, state: State) -> float:
    """An exam moves, its rivals there move the other way, and so on. No clash comes or goes."""
    exam = draw_exam(model, state)
    one, other = state.period[exam], other_period(model, state, exam)
    longest = USUAL_CHAIN if below(state.random, ANY_LENGTH_ONE_IN) else len(state.period)
    if 2 * state.rivals_in[exam, other] > longest or is_long_shot(model, state, exam, other):
        return NO_MOVE
    unmoved = state.spare_bits
    for word in range(len(unmoved)):
        unmoved[word] = state.member_bits[one, word] | state.member_bits[other, word]
    unmoved[exam >> 6] ^= np.uint64(1) << np.uint64(exam & 63)
    state.exams[0], count, done = exam, 1, 0
    while done < count:
        exam = state.exams[done]
        if state.rivals_in[exam, one] + state.rivals_in[exam, other] > (done > 0):
            for word in range(len(unmoved)):
                drawn_in = model.rival_bits[exam, word] & unmoved[word]
                unmoved[word] ^= drawn_in
                count = list_bits(state, word, drawn_in, count)
            if count > longest:
                return NO_MOVE
        done += 1
    return _exchange(model, state, count, one, other)


@kernel(allocates=False)
def whole_periods(model: Model, state: State) -> float:
    exam, count = draw_exam(model, state), 0
    one, other = state.period[exam], other_period(model, state, exam)
    for word in range(len(state.spare_bits)):
        count = list_bits(
            state, word, state.member_bits[one, word] | state.member_bits[other, word], count
        )
    return _exchange(model, state, count, one, other)


@kernel(allocates=False)
def swap(model: Model, state: State) -> float:
    """Two exams trade places, if that adds no clash."""
    a, b = draw_exam(model, state), draw_exam(model, state)
    one, other = state.period[a], state.period[b]
    if one == other or state.rivals_in[a, other] > 1 or state.rivals_in[b, one] > 1:
        return NO_MOVE
    both = 2 * shared_by(model, a, b)
    clashes = clash_shift(state, a, other) + clash_shift(state, b, one) - both
    if clashes > 0:
        return NO_MOVE
    state.exams[0], state.targets[0], state.exams[1], state.targets[1] = a, other, b, one
    points = shift_points(model, state, a, other) + shift_points(model, state, b, one)
    return propose(model, state, 2, points + both * model.spacing[one, other], clashes)


@inner_kernel
def _exchange(model: Model, state: State, count: int, one: int, other: int) -> float:
    """The listed exams have no other rivals in the two periods, and stay as far apart as before."""
    points = 0
    for index in range(count):
        exam = state.exams[index]
        target = state.targets[index] = one + other - state.period[exam]
        points += shift_points(model, state, exam, target)
        points += clash_shift(state, exam, target) * model.spacing[one, other]
    return propose(model, state, count, points, 0)
