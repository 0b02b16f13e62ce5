"""A timetable under search, with the running counts that make a move's cost cheap to find."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import Model
from sim.exams.engine.vectors import dot_with_difference, trailing_zeros

UNPLACED = -1
TOTALS = np.dtype(
    [
        ("points", "i8"),  # for spacing and changes
        ("violations", "i8"),  # clashes and missing seats
        ("proposed", "i8"),
        ("lead", "f8"),  # what the first part of the last compound move would add
        ("reach", "f8"),  # few moves that were made had a lead beyond this
        ("improvement", "f8"),  # the usual one of late, in points
        ("octave", "i8"),  # of that: the row of `Model.draws` in use
    ]
)


class State(NamedTuple):
    period: np.ndarray
    shared_in: np.ndarray  # (exam, padded period): its students who sit a rival there
    rivals_in: np.ndarray  # likewise; the padding never looks free
    member_bits: np.ndarray  # (period, word)
    seated: np.ndarray
    # A proposed move takes the first `proposed` of these exams to these periods.
    exams: np.ndarray
    targets: np.ndarray
    spare_bits: np.ndarray
    totals: np.ndarray  # one record of TOTALS
    random: np.ndarray


def empty_state(model: Model, random: np.ndarray) -> State:
    (exams, periods), words = model.allowed.shape, model.rival_bits.shape[1]
    padded = model.spacing.shape[1]
    return State(
        period=np.full(exams, UNPLACED),
        shared_in=np.zeros((exams, padded), np.int32),
        rivals_in=np.tile(np.arange(padded) >= periods, (exams, 1)).astype(np.int16),
        member_bits=np.zeros((periods, words), np.uint64),
        seated=np.zeros(periods, np.int64),
        exams=np.zeros(exams + 1, np.int64),
        targets=np.zeros(exams + 1, np.int64),
        spare_bits=np.zeros(words, np.uint64),
        totals=np.array([(0, 0, 0, 0, 1, 1, 0)], TOTALS),
        random=random,
    )


@kernel(allocates=False)
def set_periods(model: Model, state: State, periods: np.ndarray) -> None:
    for exam, period in enumerate(periods):
        if period not in (UNPLACED, state.period[exam]):
            place(model, state, exam, period)


@kernel(allocates=False)
def place(model: Model, state: State, exam: int, period: int) -> None:
    """Put an exam in another period, or in its first."""
    was, totals, size = state.period[exam], state.totals[0], model.size[exam]
    # Unsigned indices spare numba a test for negative ones.
    source, target, left = np.uintp(max(was, 0)), np.uintp(period), np.int32(was != UNPLACED)
    word, bit = exam >> 6, np.uint64(1) << np.uint64(exam & 63)
    if left:
        totals.points -= points_in(model, state, exam, was)
        state.seated[was] -= size
        totals.violations -= violations_in(model, state, exam, was)
        state.member_bits[was, word] ^= bit
    totals.points += points_in(model, state, exam, period)
    totals.violations += violations_in(model, state, exam, period)
    state.seated[period] += size
    state.member_bits[period, word] ^= bit
    state.period[exam] = period
    for link in range(model.first_rival[exam], model.first_rival[exam + 1]):
        rival, shared = model.rival[np.uintp(link)], model.shared[np.uintp(link)]
        state.shared_in[rival, source] -= shared * left
        state.shared_in[rival, target] += shared
        state.rivals_in[rival, source] -= left
        state.rivals_in[rival, target] += 1


@inner_kernel
def points_in(model: Model, state: State, exam: int, period: int) -> int:
    """What the exam would cost in that period, with all others where they are."""
    shared, spacing, points = state.shared_in[exam], model.spacing[period], np.int32(0)
    for other in range(len(shared)):
        points = np.int32(points + shared[other] * spacing[other])
    return int(points) + _change_points(model, exam, period)


@inner_kernel
def shift_points(model: Model, state: State, exam: int, period: int) -> int:
    """What moving the exam alone would add."""
    was = state.period[exam]
    points = dot_with_difference(state.shared_in[exam], model.spacing[period], model.spacing[was])
    return points + _change_points(model, exam, period) - _change_points(model, exam, was)


@inner_kernel
def _change_points(model: Model, exam: int, period: int) -> int:
    """An exam whose earlier period is gone must move anyway, so it pays nothing."""
    if model.change_points and model.earlier[exam] != UNPLACED and model.earlier[exam] != period:
        return model.change_points
    return 0


@inner_kernel
def violations_in(model: Model, state: State, exam: int, period: int) -> int:
    """The clashes and missing seats that the exam would add to a period that it is not in."""
    over = state.seated[period] + model.size[exam] - model.seats[period]
    return state.shared_in[exam, period] + max(0, min(over, model.size[exam]))


@inner_kernel
def shared_by(model: Model, exam: int, other: int) -> int:
    if not model.rival_bits[exam, other >> 6] >> np.uint64(other & 63) & np.uint64(1):
        return 0
    link, count = (
        np.intp(model.first_rival[exam]),
        np.intp(model.first_rival[exam + 1] - model.first_rival[exam]),
    )
    while count > 1:
        half = count >> 1
        link += half * (model.rival[link + half] <= other)
        count -= half
    return model.shared[link]


@inner_kernel
def list_bits(state: State, word: int, bits: np.uint64, count: int) -> int:
    """Add the exams in one word of a bit set to the `count` in `state.exams`."""
    while bits:
        state.exams[count] = 64 * word + np.intp(trailing_zeros(bits))
        bits &= bits - np.uint64(1)
        count += 1
    return count
