"""A problem with rooms as the flat arrays that the compiled search reads.

Here rooms go from the smallest up, and exams go group by group, the largest of each first.
"""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.exams.engine.model import Model, freeze
from sim.exams.engine.rooms.groups import group_model, group_numbers, is_fixed
from sim.exams.room_problem import RoomProblem, Seating

NO_ROOM = -1
WHOLE_PERIOD = 2**31 - 1  # in minutes
ROOM, STUDENTS = 0, 1  # the columns of a part: one exam in one room

EXAM = np.dtype(
    [
        ("group", "u4"),
        ("size", "i4"),
        ("length", "u4"),  # a number for each different one
        ("first_part", "i4"),
        ("end_part", "i4"),
        ("first_room", "i4"),  # smaller ones could not hold an even share of it
        ("earlier", "i4"),  # the period in which it has earlier rooms, or -1
        ("alone", "?"),
        ("fixed", "?"),
        ("minutes", "i4"),  # for which it needs its rooms
    ],
    align=True,
)
GROUP = np.dtype(
    [("first_exam", "i4"), ("end_exam", "i4"), ("large", "i4"), ("fixed", "?")], align=True
)
ROOM_FACTS = np.dtype([("seats", "i4"), ("points", "i4")])
WINDOW = np.dtype([("most", "i8"), ("points", "i8"), ("is_hard", "i8")])


class Lists(NamedTuple):
    first: np.ndarray
    items: np.ndarray


@kernel(inline="always")  # numba lets no kernel return a slice without counting references
def listed(lists: Lists, owner: int) -> np.ndarray:
    return lists.items[lists.first[owner] : lists.first[owner + 1]]


class Limits(NamedTuple):
    windows: np.ndarray  # of WINDOW
    holds: np.ndarray  # (window, period): 1 or 0, and a last 0 for an exam that is unplaced
    students: Lists  # of each group, but for those with too few exams to break any limit


class RoomModel(NamedTuple):
    periods: Model  # whose exams are the groups
    groups: np.ndarray  # of GROUP
    exams: np.ndarray  # of EXAM
    rooms: np.ndarray  # of ROOM_FACTS
    earlier_parts: np.ndarray  # also those of fixed exams
    later: Lists  # the groups that must follow each
    sooner: Lists
    turn: np.ndarray  # of each period, in time
    limits: Limits
    mixed_points: int
    split_points: int
    room_change_points: int


class Numbering(NamedTuple):
    """The problem's number for each of the model's."""

    exams: list[int]
    rooms: list[int]


def build_room_model(problem: RoomProblem) -> tuple[RoomModel, Numbering]:
    group_of = group_numbers(problem)
    periods, counts = group_model(problem, group_of)
    numbering = Numbering(
        np.lexsort([-problem.enrolments.sizes, group_of]).tolist(),
        np.argsort([room.seats for room in problem.rooms], stable=True).tolist(),
    )
    rooms = [problem.rooms[room] for room in numbering.rooms]
    exams, earlier_parts = _exams(problem, group_of, numbering)
    ends = counts[:, 0].cumsum()
    groups = zip(ends - counts[:, 0], ends, counts[:, 1], is_fixed(problem, group_of), strict=True)
    in_order = group_of[np.array(problem.in_order, int).reshape(-1, 2)]
    model = RoomModel(
        periods=periods,
        groups=np.array(list(groups), GROUP),
        exams=exams,
        rooms=np.array([(room.seats, room.points) for room in rooms], ROOM_FACTS),
        earlier_parts=earlier_parts,
        later=_lists(in_order, len(counts)),
        sooner=_lists(in_order[:, ::-1], len(counts)),
        turn=np.unique([period.start for period in problem.periods], return_inverse=True)[1],
        limits=_limits(problem, group_of),
        mixed_points=problem.mixed_points,
        split_points=problem.split_points,
        room_change_points=problem.room_change_points,
    )
    freeze(model)
    return model, numbering


def _exams(
    problem: RoomProblem, group_of: np.ndarray, numbering: Numbering
) -> tuple[np.ndarray, np.ndarray]:
    seats = [problem.rooms[room].seats for room in numbering.rooms]
    place_of = {room: place for place, room in enumerate(numbering.rooms)}
    minutes = [
        problem.minutes.get(exam, 0) * bool(problem.mixed_points) for exam in numbering.exams
    ]
    records, parts = [], list[tuple[int, int]]()
    for exam, length in zip(
        numbering.exams, np.unique(minutes, return_inverse=True)[1], strict=True
    ):
        size, fixed = int(problem.enrolments.sizes[exam]), exam in problem.fixed_rooms
        most = min(problem.most_rooms.get(exam, 1), len(seats))
        given = problem.fixed_rooms[exam] if fixed else _earlier_seating(problem, exam, most)
        first, most = len(parts), len(given) if fixed else most
        parts += [(place_of[room], students) for room, students in given.items()]
        parts += [(NO_ROOM, 0)] * (most - len(given))
        first_room = min(int(np.searchsorted(seats, size / max(most, 1))), len(seats) - 1)
        earlier = problem.earlier.get(exam, -1) if problem.earlier_rooms.get(exam) else -1
        alone = exam in problem.alone
        needed = math.ceil(min(problem.minutes_in_room(exam), WHOLE_PERIOD))
        of_rooms = first, len(parts), first_room, earlier, alone, fixed, needed
        records.append((group_of[exam], size, length, *of_rooms))
    return np.array(records, EXAM), np.array(parts, np.int64).reshape(-1, 2)


def _earlier_seating(problem: RoomProblem, exam: int, most_rooms: int) -> Seating:
    """Today's students in the earlier rooms, as nearly as before. Empty if they cannot be."""
    before, left = problem.earlier_rooms.get(exam, {}), int(problem.enrolments.sizes[exam])
    if len(before) > most_rooms or not all(0 <= room < len(problem.rooms) for room in before):
        return {}
    seating, seats_after = {}, sum(problem.rooms[room].seats for room in before)
    for rooms_after, (room, students) in zip(range(len(before))[::-1], before.items(), strict=True):
        seats_after -= problem.rooms[room].seats
        seating[room] = min(
            max(1, students, left - seats_after), problem.rooms[room].seats, left - rooms_after
        )
        left -= seating[room]
    return {} if left or (len(seating) > 1 and min(seating.values()) < 1) else seating


def _limits(problem: RoomProblem, group_of: np.ndarray) -> Limits:
    windows = [(limit, span) for limit in problem.limits for span in problem.windows(limit)]
    holds = np.zeros((len(windows), len(problem.periods) + 1), np.int64)
    for window, (_, span) in enumerate(windows):
        holds[window, list(span)] = 1
    students, exams = problem.enrolments.pairs.T
    least = min((limit.exams for limit in problem.limits), default=len(group_of))
    matters = np.bincount(students)[students] > least
    busy = np.unique(students[matters], return_inverse=True)[1]
    return Limits(
        np.array([(k.exams, k.points or 0, k.points is None) for k, _ in windows], WINDOW),
        holds,
        _lists(np.column_stack([group_of[exams[matters]], busy]), group_of.max() + 1),
    )


def _lists(pairs: np.ndarray, owners: int) -> Lists:
    """From rows of (owner, item)."""
    owner, item = pairs[np.lexsort(pairs.T[::-1])].T
    return Lists(np.searchsorted(owner, np.arange(owners + 1)), item.astype(np.uint32))
