"""The move that does most of the work."""

import numpy as np

from data.compiled import inner_kernel
from sim.exams.engine.model import Model
from sim.exams.engine.moves.proposals import draw_exam, is_long_shot, other_period, propose
from sim.exams.engine.state import State, list_bits, shared_by, shift_points
from sim.exams.engine.vectors import LANES, trailing_zeros, zero_bits
from sim.search import NO_MOVE

MOST_EJECTED = 5


@inner_kernel
def eject(model: Model, state: State) -> float:
    """An exam moves, and each of its rivals there leaves for its own best free period."""
    exam = draw_exam(model, state)
    source, target = state.period[exam], other_period(model, state, exam)
    if state.rivals_in[exam, target] > MOST_EJECTED or is_long_shot(model, state, exam, target):
        return NO_MOVE
    state.exams[0], state.targets[0], count, points = exam, target, 1, int(state.totals[0].lead)
    for word in range(len(state.spare_bits) if state.rivals_in[exam, target] else 0):
        count = list_bits(
            state, word, model.rival_bits[exam, word] & state.member_bits[target, word], count
        )
    for index in range(1, count):
        state.targets[index], added = _best_way_out(model, state, state.exams[index], exam)
        if state.targets[index] < 0:
            return NO_MOVE
        points += added
    return propose(model, state, count, points, -state.shared_in[exam, source])


@inner_kernel
def _best_way_out(model: Model, state: State, rival: int, exam: int) -> tuple[int, int]:
    """The rival's period, or -1, and its added points once the exam has taken its place."""
    vacated, taken, rivals_in = state.period[exam], state.period[rival], state.rivals_in[rival]
    best, least, shared = -1, 2**62, 0
    for first in range(0, len(rivals_in) if rivals_in[taken] == 0 else 0, 64):
        free = _free_periods(rivals_in, first) & ~_bit(taken - first)
        free |= _bit(vacated - first) * np.uint64(rivals_in[vacated] == 1)
        shared = shared_by(model, exam, rival) if free else shared
        while free:
            period = first + int(np.intp(trailing_zeros(free)))
            free &= free - np.uint64(1)
            if not model.has_rules or _has_room(
                model, state, rival, period, model.size[exam] * (period == vacated)
            ):
                points = shift_points(model, state, rival, period)
                points += shared * (model.spacing[taken, period] - model.spacing[vacated, period])
                best, least = period if points < least else best, min(points, least)
    return best, least + shared * model.spacing[vacated, taken]


@inner_kernel
def _free_periods(rivals_in: np.ndarray, first: int) -> np.uint64:
    """A bit for each of the 64 periods from `first` that has no rival."""
    free = np.uint64(0)
    for start in range(first, min(first + 64, len(rivals_in)), LANES):
        free |= zero_bits(rivals_in, start) << np.uint64(start - first)
    return free


@inner_kernel
def _bit(place: int) -> np.uint64:
    return np.uint64(0 <= place < 64) << np.uint64(place & 63)


@inner_kernel
def _has_room(model: Model, state: State, exam: int, period: int, freed: int) -> bool:
    return (
        model.allowed[exam, period]
        and state.seated[period] + model.size[exam] - freed <= model.seats[period]
    )
