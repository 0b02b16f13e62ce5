"""Universities of every shape, half of them with rooms, to train and test the search's control."""

import math
from typing import Any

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
    """With between so many exams, and enough periods and seats for a valid timetable."""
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
    periods = max(FEWEST_PERIODS, math.ceil(_colours(enrolments) * rng.uniform(1.1, 1.6)))
    calendar = made_up_calendar(periods)
    if not has_rooms:
        return ExamProblem(enrolments, calendar)
    return RoomProblem(enrolments, calendar, "ITC2007", **_room_rules(enrolments, periods, rng))


def _colours(enrolments: Enrolments) -> int:
    """The periods that the first timetable takes, which fills one before it opens another."""
    search = ExamSearch(ExamProblem(enrolments, made_up_calendar(AMPLE_PERIODS)))
    return len(set(search.start(random_state(0), at_random=False).solution))


def _room_rules(enrolments: Enrolments, periods: int, rng: np.random.Generator) -> dict[str, Any]:
    """Of the kinds that ITC2007 has."""
    sizes = enrolments.sizes
    seats = rng.dirichlet(np.full(rng.integers(3, 10), 2)) * rng.uniform(2, 4)
    seats = np.ceil(seats * sizes.sum() / periods).astype(int)
    seats[seats.argmax()] = max(seats.max(), sizes.max())
    fees = rng.choice([0, 0, 0, 10, 50], len(seats))
    return {
        "rooms": [Room(str(n), int(seats[n]), int(fee)) for n, fee in enumerate(fees)],
        "minutes": dict(enumerate(rng.choice([90, 120, 180], len(sizes)).tolist())),
        "pair_weights": PairWeights(*rng.integers([5, 0, 1], [25, 6, 10]).tolist()),
        "large": frozenset(np.argsort(-sizes)[: len(sizes) // 6].tolist()),
        "late": frozenset(range(periods - periods // 4, periods)),
        "late_points": int(rng.integers(5, 25)),
        "mixed_points": int(rng.integers(0, 25)),
    }
