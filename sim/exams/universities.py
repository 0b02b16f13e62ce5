"""Random universities of many shapes, on which the search's control is trained and tested."""

import math

import numpy as np

from data import random_stream
from sim.exams.calendar import made_up_calendar
from sim.exams.engine.search import ExamSearch
from sim.exams.generator import University, generate_enrolments
from sim.exams.problem import Enrolments, ExamProblem
from sim.exams.room_problem import PairWeights, Room, RoomProblem
from sim.search import random_state

AMPLE_PERIODS = 200
FEWEST_PERIODS = 12


def draw_university(seed: int, exams: tuple[int, int], has_rooms: bool) -> ExamProblem:
    """A problem with enough periods and seats to be solved. `exams` is the range of its size."""
    rng = random_stream(seed, "university")
    count = round(math.exp(rng.uniform(*np.log(exams))))
    shape = University(
        exams=count,
        students=round(count * rng.uniform(4, 16)),
        periods=0,
        exams_each=rng.uniform(2.5, 6),
        elsewhere=rng.uniform(0.15, 0.6),
        unevenness=rng.uniform(0.7, 1.5),
    )
    enrolments = generate_enrolments(shape, seed)
    periods = max(FEWEST_PERIODS, math.ceil(_periods_needed(enrolments) * rng.uniform(1.1, 1.6)))
    if has_rooms:
        return _with_rooms(enrolments, periods, rng)
    return ExamProblem(enrolments, made_up_calendar(periods))


def _periods_needed(enrolments: Enrolments) -> int:
    """How many periods a greedy colouring of the conflict graph needs."""
    search = ExamSearch(ExamProblem(enrolments, made_up_calendar(AMPLE_PERIODS)))
    return len(set(search.start(random_state(0), at_random=False).solution))


def _with_rooms(enrolments: Enrolments, periods: int, rng: np.random.Generator) -> RoomProblem:
    """A problem with rooms and weights like those of ITC2007.

    Its 3 to 9 rooms hold 2 to 4 times a period's mean students, and one holds the largest exam.
    """
    sizes = enrolments.sizes
    seats = rng.dirichlet(np.full(rng.integers(3, 10), 2)) * rng.uniform(2, 4)
    seats = np.ceil(seats * sizes.sum() / periods).astype(int)
    seats[seats.argmax()] = max(seats.max(), sizes.max())
    room_points = rng.choice([0, 0, 0, 10, 50], len(seats))
    return RoomProblem(
        enrolments,
        made_up_calendar(periods),
        "ITC2007",
        rooms=[Room(str(n), int(seats[n]), int(points)) for n, points in enumerate(room_points)],
        minutes=dict(enumerate(rng.choice([90, 120, 180], len(sizes)).tolist())),
        pair_weights=PairWeights(*rng.integers([5, 0, 1], [25, 6, 10]).tolist()),
        large=frozenset(np.argsort(-sizes)[: len(sizes) // 6].tolist()),
        late=frozenset(range(periods - periods // 4, periods)),
        late_points=int(rng.integers(5, 25)),
        mixed_points=int(rng.integers(0, 25)),
    )
