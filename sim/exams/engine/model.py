"""A problem as the flat arrays that the compiled search reads."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sim.exams.engine.vectors import LANES
from sim.exams.objectives import VIOLATION_WEIGHT
from sim.exams.problem import ExamProblem

HEAVIEST = 10  # exams
DRAWS_EACH = 7  # on average, beyond the one that every exam has
SETTLES_AT = 32  # an exam finds its place while it weighs about so many usual improvements
FOCUS, HEAVY_BIAS = 1.5, 0.5


class Model(NamedTuple):
    """Two exams are rivals if a student sits both."""

    first_rival: np.ndarray  # [exam]: where its part of the next two arrays starts
    rival: np.ndarray
    shared: np.ndarray  # students
    rival_bits: np.ndarray  # (exam, word)
    spacing: np.ndarray  # (period, padded period): a student's points for an exam in each
    size: np.ndarray  # students, by exam
    seats: np.ndarray
    allowed: np.ndarray  # (exam, period)
    earlier: np.ndarray  # each exam's period in the earlier timetable, or -1
    draws: np.ndarray  # (octave of the usual improvement, slot): exams, as often as they are due
    change_points: int
    violation_points: int  # for a student's clash, or a missing seat
    has_rules: bool  # whether seats, `allowed` or `earlier` matter


def build_model(problem: ExamProblem) -> Model:
    sizes, shared = problem.enrolments.sizes, shared_students(problem)
    seats = np.array([min(period.seats, sizes.sum()) for period in problem.periods], np.int64)
    allowed = allowed_periods(problem)
    # An exam with no place must still stand somewhere in the best attempt.
    allowed[~allowed.any(1)] = True
    earlier = np.array([problem.earlier.get(exam, -1) for exam in range(len(sizes))])
    worst_points = int(problem.spacing.max()) * shared.sum(1, np.int64)
    change_points = (
        int(worst_points.max()) + 1 if problem.change_points is None else problem.change_points
    )
    change_points *= bool(problem.earlier)
    beyond_any_gain = int(worst_points.sum()) + change_points * len(sizes) + 1
    violation_points = VIOLATION_WEIGHT if problem.objective == "seats" else beyond_any_gain
    return model_of(
        shared, problem.spacing, sizes, seats, allowed, earlier, change_points, violation_points
    )


def model_of(
    shared: csr_array,
    spacing: np.ndarray,
    sizes: np.ndarray,
    seats: np.ndarray,
    allowed: np.ndarray,
    earlier: np.ndarray,
    change_points: int,
    violation_points: int,
) -> Model:
    """A zero that is stored in `shared` makes rivals too. `spacing` may have further columns."""
    model = Model(
        first_rival=shared.indptr.astype(np.uint32),
        rival=shared.indices.astype(np.uint32),
        shared=shared.data.astype(np.int32),
        rival_bits=_bits(shared),
        spacing=np.pad(spacing, ((0, 0), (0, -spacing.shape[1] % LANES))),
        size=sizes.astype(np.int64),
        seats=seats,
        allowed=allowed,
        earlier=earlier,
        draws=_draws(exam_weights(shared.sum(1), spacing) + change_points, allowed),
        change_points=change_points,
        violation_points=violation_points,
        has_rules=bool(change_points or not allowed.all() or seats.min() < sizes.sum()),
    )
    freeze(model)
    return model


def freeze(arrays: tuple[object, ...]) -> None:
    """Read-only is how Ray hands arrays to workers, so this lets kernels compile once."""
    for field in arrays:
        if isinstance(field, np.ndarray):
            field.flags.writeable = False
        elif isinstance(field, tuple):
            freeze(field)


def shared_students(problem: ExamProblem) -> csr_array:
    """For every two exams."""
    pairs, shape = problem.enrolments.pairs, (len(problem.enrolments.students), len(problem.exams))
    sits = csr_array((np.ones(len(pairs), np.int32), tuple(pairs.T)), shape)
    shared = csr_array(sits.T @ sits)
    shared.setdiag(0)
    shared.eliminate_zeros()
    shared.sort_indices()
    return shared


def exam_weights(shared: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Each exam's mean points if it is placed anywhere, from the students that it shares in all."""
    return shared * spacing[:, : len(spacing)].mean()


def heavy_move(model: Model) -> float:
    """The mean points of the heaviest exams, placed anywhere. All others settle round them."""
    shared = np.diff(np.append(0, model.shared.cumsum())[model.first_rival])
    points = np.sort(exam_weights(shared, model.spacing))[-HEAVIEST:].mean()
    return max(float(points), model.change_points * 0.8)


def allowed_periods(problem: ExamProblem) -> np.ndarray:
    lengths = np.array([problem.minutes.get(exam, 0) for exam in range(len(problem.exams))])
    allowed = lengths[:, None] <= [period.minutes for period in problem.periods]
    for exam, periods in problem.pinned.items():
        allowed[exam] &= np.isin(range(len(problem.periods)), list(periods))
    for exam, periods in problem.forbidden.items():
        allowed[exam, list(periods)] = False
    return allowed


def _bits(shared: csr_array) -> np.ndarray:
    exams, (exam, rival) = shared.shape[0], shared.tocoo().coords
    bits = np.zeros((exams, -(-exams // 64)), np.uint64)
    np.bitwise_or.at(bits, (exam, rival // 64), np.uint64(1) << (rival % 64).astype(np.uint64))
    return bits


def _draws(weights: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """While changes are large, a light exam would only wander, so it is seldom drawn."""
    can_move = allowed.sum(1) > 1
    exams = np.flatnonzero(can_move | ~can_move.any())
    weights, slots = 1 + weights[exams], DRAWS_EACH * len(exams)
    rows = []
    for octave in range(math.ceil(math.log2(weights.max())) + 1):
        settling = np.minimum(weights / (1 + SETTLES_AT * (2**octave - 1)), 1)
        shares = np.cumsum(settling**FOCUS * weights**HEAVY_BIAS)
        more = shares.searchsorted((np.arange(slots) + 0.5) / slots * shares[-1])
        rows.append(np.append(exams, exams[more]))
    return np.array(rows, np.uint16)
