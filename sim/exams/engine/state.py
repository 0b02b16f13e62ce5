"""A timetable under search, with the running counts that make a move's cost cheap to find."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import PeriodModel
from sim.exams.engine.vectors import dot_with_difference, trailing_zeros

UNPLACED = -1
TOTALS = np.dtype(
    [
        ("points", "i8"),  # for spacing and changes
        ("violations", "i8"),  # clashes and missing seats
        ("proposed", "i8"),  # how many exams the proposed move has
        # The next two serve `moves.proposals.should_prune`.
        ("partial_change", "f8"),  # the points that the first exam of the last move would add
        ("cutoff", "f8"),  # a move whose partial change is above this is seldom completed
        ("improvement", "f8"),  # a moving average of the points that an improving move saves
        ("octave", "i8"),  # about its binary logarithm: the row of `PeriodModel.draws` in use
    ]
)


class PeriodState(NamedTuple):
    """A timetable, its running counts, and the move that was proposed last."""

    period: np.ndarray  # (exam): its period, or UNPLACED
    shared_in: np.ndarray  # (exam, padded period): its students who sit another exam there
    # (exam, padded period): its neighbours there. The padding holds 1, so it never looks free.
    neighbours_in: np.ndarray
    member_bits: np.ndarray  # (period, 64-bit word): its exams, as a bit set
    seated: np.ndarray  # (period): the seats in use
    # The proposed move takes the first `totals.proposed` of these exams to these periods.
    proposed_exams: np.ndarray
    proposed_periods: np.ndarray
    scratch_bits: np.ndarray  # a bit set of exams, for a move's own use
    totals: np.ndarray  # one record of TOTALS, because a tuple cannot hold numbers that change
    random: np.ndarray


def empty_state(model: PeriodModel, random: np.ndarray) -> PeriodState:
    exams, periods = model.allowed.shape
    words = model.neighbour_bits.shape[1]
    totals = np.zeros(1, TOTALS)
    totals["cutoff"] = totals["improvement"] = 1
    padded = model.spacing.shape[1]
    return PeriodState(
        period=np.full(exams, UNPLACED),
        shared_in=np.zeros((exams, padded), np.int32),
        neighbours_in=np.tile(np.arange(padded) >= periods, (exams, 1)).astype(np.int16),
        member_bits=np.zeros((periods, words), np.uint64),
        seated=np.zeros(periods, np.int64),
        proposed_exams=np.zeros(exams + 1, np.int64),
        proposed_periods=np.zeros(exams + 1, np.int64),
        scratch_bits=np.zeros(words, np.uint64),
        totals=totals,
        random=random,
    )


@kernel(allocates=False)
def set_periods(model: PeriodModel, state: PeriodState, periods: np.ndarray) -> None:
    """Move each exam to its period in `periods`. One that is UNPLACED there stays as it is."""
    for exam, period in enumerate(periods):
        if period not in (UNPLACED, state.period[exam]):
            place(model, state, exam, period)


@kernel(allocates=False)
def place(model: PeriodModel, state: PeriodState, exam: int, period: int) -> None:
    """Place an exam that has no period yet, or move it, and update all the running counts."""
    was = state.period[exam]
    totals = state.totals[0]
    size = model.size[exam]
    # Unsigned indices spare numba a test for negative ones.
    source, target = np.uintp(max(was, 0)), np.uintp(period)
    was_placed = np.int32(was != UNPLACED)  # 1 or 0, so that the loop below needs no branch
    word, bit = exam >> 6, np.uint64(1) << np.uint64(exam & 63)
    if was_placed:
        totals.points -= points_in(model, state, exam, was)
        state.seated[was] -= size
        totals.violations -= violations_in(model, state, exam, was)
        state.member_bits[was, word] ^= bit
    totals.points += points_in(model, state, exam, period)
    totals.violations += violations_in(model, state, exam, period)
    state.seated[period] += size
    state.member_bits[period, word] ^= bit
    state.period[exam] = period
    for edge in range(model.first_neighbour[exam], model.first_neighbour[exam + 1]):
        neighbour, shared = model.neighbour[np.uintp(edge)], model.shared[np.uintp(edge)]
        state.shared_in[neighbour, source] -= shared * was_placed
        state.shared_in[neighbour, target] += shared
        state.neighbours_in[neighbour, source] -= was_placed
        state.neighbours_in[neighbour, target] += 1


@inner_kernel
def points_in(model: PeriodModel, state: PeriodState, exam: int, period: int) -> int:
    """What the exam would cost in that period, with all others where they are."""
    shared = state.shared_in[exam]
    spacing = model.spacing[period]
    points = np.int32(0)  # a 32-bit sum lets the compiler use wider vectors
    for other in range(len(shared)):
        points = np.int32(points + shared[other] * spacing[other])
    return int(points) + _change_points(model, exam, period)


@inner_kernel
def shift_points(model: PeriodModel, state: PeriodState, exam: int, period: int) -> int:
    """The points that it would add to move this exam to the period, and no other exam."""
    was = state.period[exam]
    points = dot_with_difference(state.shared_in[exam], model.spacing[period], model.spacing[was])
    return points + _change_points(model, exam, period) - _change_points(model, exam, was)


@inner_kernel
def _change_points(model: PeriodModel, exam: int, period: int) -> int:
    """A replan's price for the period. An exam whose earlier period is gone pays nothing."""
    if model.change_points and model.earlier[exam] != UNPLACED and model.earlier[exam] != period:
        return model.change_points
    return 0


@inner_kernel
def violations_in(model: PeriodModel, state: PeriodState, exam: int, period: int) -> int:
    """The clashes and missing seats that the exam would add to a period that it is not in."""
    over = state.seated[period] + model.size[exam] - model.seats[period]
    return state.shared_in[exam, period] + max(0, min(over, model.size[exam]))


@inner_kernel
def shared_by(model: PeriodModel, exam: int, other: int) -> int:
    """The students who sit both exams, by a binary search among the first one's edges."""
    if not are_neighbours(model, exam, other):
        return 0
    edge = np.intp(model.first_neighbour[exam])
    count = np.intp(model.first_neighbour[exam + 1] - model.first_neighbour[exam])
    while count > 1:
        half = count >> 1
        edge += half * (model.neighbour[edge + half] <= other)  # a branch would be mispredicted
        count -= half
    return model.shared[edge]


@inner_kernel
def are_neighbours(model: PeriodModel, exam: int, other: int) -> bool:
    return bool(model.neighbour_bits[exam, other >> 6] >> np.uint64(other & 63) & np.uint64(1))


@inner_kernel
def list_bits(state: PeriodState, word: int, bits: np.uint64, count: int) -> int:
    """Append the exams in one word of a bit set to the `count` proposed. Returns the new count."""
    while bits:
        state.proposed_exams[count] = 64 * word + np.intp(trailing_zeros(bits))
        bits &= bits - np.uint64(1)
        count += 1
    return count
