"""The problem of giving exams periods, as the flat arrays that the compiled search reads.

At its heart is the conflict graph, in which two exams are neighbours if a student sits both.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sim.exams.constraints import allowed_periods, shared_students
from sim.exams.engine.vectors import LANES
from sim.exams.objectives import VIOLATION_WEIGHT
from sim.exams.problem import ExamProblem

HEAVIEST = 10  # how many exams `heavy_move` averages over

# These shape how often each exam is drawn for a move. See `_draws`.
DRAWS_EACH = 7  # an exam's mean slots in a row of the table, beyond the one that every exam has
SETTLES_AT = 32  # an exam settles when its weight is about this many times the usual improvement
FOCUS = 1.5  # the higher, the less often a lighter exam is drawn before its time
HEAVY_BIAS = 0.5  # the power of its weight by which any exam is favoured


class PeriodModel(NamedTuple):
    """One instance. A comment such as (exam, period) names an array's axes."""

    # The conflict graph in compressed sparse rows. An exam's edges run from
    # `first_neighbour[exam]` up to `first_neighbour[exam + 1]`, in order of the neighbour.
    first_neighbour: np.ndarray
    neighbour: np.ndarray  # (edge): the exam at its other end
    shared: np.ndarray  # (edge): the students who sit both exams
    neighbour_bits: np.ndarray  # (exam, 64-bit word): the same graph, as a bit set for each exam
    spacing: np.ndarray  # (period, padded period): a student's points for an exam in each
    size: np.ndarray  # (exam): its students
    seats: np.ndarray  # (period)
    allowed: np.ndarray  # (exam, period): whether the exam may be there
    earlier: np.ndarray  # (exam): its period in the earlier timetable of a replan, or -1
    draws: np.ndarray  # (octave, slot): the exams to draw from; see `_draws`
    change_points: int  # for an exam that leaves its earlier period
    violation_points: int  # for a student's clash, or a missing seat
    has_rules: bool  # whether `seats`, `allowed` or `earlier` matter; moves skip them otherwise


def build_model(problem: ExamProblem) -> PeriodModel:
    """By default a replan's move outweighs any gain in spacing, and a violation outweighs all."""
    sizes = problem.enrolments.sizes
    shared = shared_students(problem)
    seats = np.array([min(period.seats, sizes.sum()) for period in problem.periods], np.int64)
    allowed = allowed_periods(problem)
    # An exam that fits no period must still be somewhere in the best attempt that is written.
    allowed[~allowed.any(1)] = True
    earlier = np.array([problem.earlier.get(exam, -1) for exam in range(len(sizes))])
    worst_points = int(problem.spacing.max()) * shared.sum(1, np.int64)
    if not problem.earlier:
        change_points = 0
    elif problem.change_points is None:
        change_points = int(worst_points.max()) + 1
    else:
        change_points = problem.change_points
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
) -> PeriodModel:
    """Pack the arrays of a model, for either search.

    A zero that is stored explicitly in `shared` is an edge too, which keeps two exams apart
    although they share no student. `spacing` may have more columns than there are periods, as
    `rooms.groups.group_model` explains.
    """
    model = PeriodModel(
        first_neighbour=shared.indptr.astype(np.uint32),
        neighbour=shared.indices.astype(np.uint32),
        shared=shared.data.astype(np.int32),
        neighbour_bits=_bits(shared),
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
    """Make the arrays of a tuple read-only, and those of the tuples inside it.

    Ray hands arrays to workers read-only, and numba compiles a kernel anew for such arrays. So if
    they are read-only everywhere, each kernel is compiled only once.
    """
    for field in arrays:
        if isinstance(field, np.ndarray):
            field.flags.writeable = False
        elif isinstance(field, tuple):
            freeze(field)


def exam_weights(shared: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Each exam's weight, which is its expected points in a timetable drawn at random.

    `shared` has each exam's shared students, summed over its neighbours.
    """
    return shared * spacing[:, : len(spacing)].mean()


def heavy_move(model: PeriodModel) -> float:
    """The mean weight of the heaviest exams, which scales the search's first temperature.

    Those exams decide the shape of a timetable, so they must be able to move at first. In a replan
    the result is at least most of the price of a change, for the same reason.
    """
    shared = np.diff(np.append(0, model.shared.cumsum())[model.first_neighbour])
    points = np.sort(exam_weights(shared, model.spacing))[-HEAVIEST:].mean()
    return max(float(points), model.change_points * 0.8)


def _bits(shared: csr_array) -> np.ndarray:
    """Each exam's neighbours as a bit set, in 64-bit words."""
    exams = shared.shape[0]
    exam, neighbour = shared.tocoo().coords
    bits = np.zeros((exams, math.ceil(exams / 64)), np.uint64)
    masks = np.uint64(1) << (neighbour % 64).astype(np.uint64)
    np.bitwise_or.at(bits, (exam, neighbour // 64), masks)
    return bits


def _draws(weights: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """A table from which a move draws its exam, so that effort goes where it counts.

    As a search cools, heavy exams settle first and light ones last. While the search still accepts
    large changes, moving a light exam is wasted, because it will be shaken loose again. So the
    table has a row for each octave (doubling) of the usual improvement. A row lists each movable
    exam once, and then repeats those that are heavy enough to matter at that stage. Taking a slot
    at random is thus a weighted draw that costs one random number.
    """
    can_move = allowed.sum(1) > 1
    exams = np.flatnonzero(can_move) if can_move.any() else np.arange(len(can_move))
    weights = 1 + weights[exams]
    slots = DRAWS_EACH * len(exams)
    rows = []
    for octave in range(math.ceil(math.log2(weights.max())) + 1):
        settling = np.minimum(weights / (1 + SETTLES_AT * (2**octave - 1)), 1)
        shares = np.cumsum(settling**FOCUS * weights**HEAVY_BIAS)
        more = shares.searchsorted((np.arange(slots) + 0.5) / slots * shares[-1])
        rows.append(np.append(exams, exams[more]))
    return np.array(rows, np.uint16)
