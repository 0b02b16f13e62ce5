"""A problem with rooms as the flat arrays that the compiled search reads.

The model has its own numbering. Rooms go from the smallest up, so that the first that fits is the
tightest. The problem's cohorts are its exams, and go group by group, with the largest first.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.exams.engine.model import PeriodModel, freeze
from sim.exams.engine.rooms.groups import group_model, group_numbers, is_fixed
from sim.exams.room_problem import RoomProblem, Seating

NO_ROOM = -1
ANY_ROOM = -1  # in place of a row of `suitable`
WHOLE_PERIOD = 2**31 - 1  # minutes: a room never closes, or an exam's length is unknown
ROOM, STUDENTS = 0, 1  # the columns of a table of parts

EXAM = np.dtype(
    [
        ("group", "u4"),
        ("size", "i4"),
        ("length", "u4"),  # not minutes, but an index among the different lengths
        # Its rows in a table of parts, one for each room that it may have. Unused rows come last.
        ("first_part", "i4"),
        ("end_part", "i4"),
        ("first_room", "i4"),  # smaller rooms could not hold an even share of it
        ("earlier", "i4"),  # the period in which it has earlier rooms, or -1
        ("alone", "?"),  # it shares no room
        ("fixed", "?"),  # it has been sat, so its period and rooms cannot change
        ("separate", "?"),  # it shares rooms only with others that are
        ("in_one_building", "?"),
        ("minutes", "i4"),  # for which it needs its rooms
        ("suitable", "i4"),  # its row in the model's table of that name, or ANY_ROOM
    ],
    align=True,
)
GROUP = np.dtype([("first_exam", "i4"), ("end_exam", "i4"), ("fixed", "?")], align=True)
ROOM_FACTS = np.dtype([("seats", "i4"), ("points", "i4"), ("building", "i4")])
# One run of days under one limit: the most exams that a student may have, and the price of more.
WINDOW = np.dtype([("most", "i8"), ("points", "i8"), ("is_hard", "i8")])


class RaggedLists(NamedTuple):
    """A list for each owner, end to end in `items`. `first[owner]` is where its list starts."""

    first: np.ndarray
    items: np.ndarray


@kernel(inline="always")  # numba lets no kernel return a slice without counting references
def listed(lists: RaggedLists, owner: int) -> np.ndarray:
    return lists.items[lists.first[owner] : lists.first[owner + 1]]


class Limits(NamedTuple):
    """The limits on a student's exams, as windows of periods."""

    windows: np.ndarray  # of WINDOW
    # (window, period): 1 if the period is in it. A last column of 0 serves UNPLACED, which is -1.
    holds: np.ndarray
    students: RaggedLists  # of each group, without those who have too few exams to break a limit


class RoomModel(NamedTuple):
    periods: PeriodModel  # whose exams are the groups
    groups: np.ndarray  # of GROUP
    exams: np.ndarray  # of EXAM
    rooms: np.ndarray  # of ROOM_FACTS
    suitable: np.ndarray  # (row, room): whether the exams that name this row may have the room
    earlier_parts: np.ndarray  # the parts of the earlier timetable, and those of fixed exams
    successors: RaggedLists  # for each group, those that must be in a later period
    predecessors: RaggedLists
    time_rank: np.ndarray  # (period): its place in order of time, which a calendar may not follow
    limits: Limits
    mixed_points: int
    split_points: int
    separate_points: int
    room_change_points: int
    buildings: int
    most_invigilators: int  # in a period; 0 if there is no limit, and then they are not counted
    students_per_invigilator: int


class Numbering(NamedTuple):
    """For each of the model's exams and rooms, the number of that cohort or room in the problem."""

    cohorts: list[int]
    rooms: list[int]


def build_room_model(problem: RoomProblem) -> tuple[RoomModel, Numbering, np.ndarray]:
    """The model, its numbering, and the tallies of `group_model`."""
    group_of = group_numbers(problem)
    periods, tallies = group_model(problem, group_of)
    cohorts_group = group_of[[cohort.exam for cohort in problem.cohorts]]
    sizes = np.array([len(cohort.students) for cohort in problem.cohorts])
    numbering = Numbering(
        np.lexsort([-sizes, cohorts_group]).tolist(),
        np.argsort([room.seats for room in problem.rooms], stable=True).tolist(),
    )
    rooms = [
        (problem.rooms[room].seats, problem.rooms[room].points, problem.building_numbers[room])
        for room in numbering.rooms
    ]
    choices = dict.fromkeys(each for each in problem.suitable_rooms if len(each) < len(rooms))
    suitable = np.array([[room in each for room in numbering.rooms] for each in choices], bool)
    exams, earlier_parts = _exams(
        problem, group_of, numbering, {each: row for row, each in enumerate(choices)}
    )
    exams_in = np.bincount(cohorts_group)
    ends = exams_in.cumsum()
    groups = zip(ends - exams_in, ends, is_fixed(problem, group_of), strict=True)
    in_order = group_of[np.array(problem.in_order, int).reshape(-1, 2)]
    model = RoomModel(
        periods=periods,
        groups=np.array(list(groups), GROUP),
        exams=exams,
        rooms=np.array(rooms, ROOM_FACTS),
        suitable=suitable.reshape(len(choices), len(rooms)),
        earlier_parts=earlier_parts,
        successors=_lists(in_order, len(ends)),
        predecessors=_lists(in_order[:, ::-1], len(ends)),
        time_rank=np.unique([period.start for period in problem.periods], return_inverse=True)[1],
        limits=_limits(problem, group_of),
        mixed_points=problem.mixed_points,
        split_points=problem.split_points,
        separate_points=problem.separate_points,
        room_change_points=problem.room_change_points,
        buildings=len(set(problem.building_numbers)),
        most_invigilators=problem.most_invigilators or 0,
        students_per_invigilator=problem.students_per_invigilator or 1,
    )
    freeze(model)
    return model, numbering, tallies


def _exams(
    problem: RoomProblem,
    group_of: np.ndarray,
    numbering: Numbering,
    row_of_rooms: Mapping[frozenset[int], int],
) -> tuple[np.ndarray, np.ndarray]:
    """The records of EXAM, and the table of earlier parts."""
    seats = [problem.rooms[room].seats for room in numbering.rooms]
    place_of = {room: place for place, room in enumerate(numbering.rooms)}
    # Lengths need telling apart only if it costs something to mix them in a room.
    exams = [problem.cohorts[cohort].exam for cohort in numbering.cohorts]
    minutes = [problem.minutes.get(exam, 0) if problem.mixed_points else 0 for exam in exams]
    lengths = np.unique(minutes, return_inverse=True)[1]
    records = []
    parts: list[tuple[int, int]] = []
    for cohort, length in zip(numbering.cohorts, lengths, strict=True):
        exam, students, is_separate = problem.cohorts[cohort]
        size = len(students)
        fixed = exam in problem.fixed_rooms
        if fixed:
            given = problem.rooms_when_sat(cohort)
            most_rooms = len(given)
        else:
            most_rooms = min(problem.most_rooms.get(cohort, 1), len(seats))
            given = _earlier_seating(problem, cohort, most_rooms)
        first_part = len(parts)
        parts += [(place_of[room], seated) for room, seated in given.items()]
        parts += [(NO_ROOM, 0)] * (most_rooms - len(given))
        first_room = min(int(np.searchsorted(seats, size / max(most_rooms, 1))), len(seats) - 1)
        record = {
            "group": group_of[exam],
            "size": size,
            "length": length,
            "first_part": first_part,
            "end_part": len(parts),
            "first_room": first_room,
            "earlier": problem.earlier.get(exam, -1) if problem.earlier_rooms.get(cohort) else -1,
            "alone": exam in problem.alone,
            "fixed": fixed,
            "separate": is_separate,
            "in_one_building": cohort in problem.in_one_building,
            "minutes": math.ceil(min(problem.minutes_in_room(cohort), WHOLE_PERIOD)),
            "suitable": row_of_rooms.get(problem.suitable_rooms[cohort], ANY_ROOM),
        }
        records.append(tuple(record[name] for name in EXAM.names or ()))
    return np.array(records, EXAM), np.array(parts, np.int64).reshape(-1, 2)


def _earlier_seating(problem: RoomProblem, cohort: int, most_rooms: int) -> Seating:
    """Spread the cohort's present students over its earlier rooms, as nearly as before.

    Enrolments may have changed since. The result is empty if those rooms no longer serve.
    """
    before = problem.earlier_rooms.get(cohort, {})
    if len(before) > most_rooms or not all(0 <= room < len(problem.rooms) for room in before):
        return {}
    buildings = {problem.building_numbers[room] for room in before}
    if cohort in problem.in_one_building and len(buildings) > 1:
        return {}
    seating = {}
    unseated = len(problem.cohorts[cohort].students)
    rooms_after = len(before)
    seats_after = sum(problem.rooms[room].seats for room in before)
    for room, students in before.items():
        seats = problem.rooms[room].seats
        rooms_after -= 1
        seats_after -= seats
        # Take those whom the later rooms cannot hold, and leave a student for each of these.
        wanted = max(1, students, unseated - seats_after)
        seating[room] = min(wanted, seats, unseated - rooms_after)
        unseated -= seating[room]
    if unseated or (len(seating) > 1 and min(seating.values()) < 1):
        return {}
    return seating


def _limits(problem: RoomProblem, group_of: np.ndarray) -> Limits:
    windows = [(limit, span) for limit in problem.limits for span in problem.windows(limit)]
    holds = np.zeros((len(windows), len(problem.periods) + 1), np.int64)
    for window, (_, span) in enumerate(windows):
        holds[window, list(span)] = 1
    students, exams = problem.enrolments.pairs.T
    least = min((limit.exams for limit in problem.limits), default=len(group_of))
    could_break = np.bincount(students)[students] > least
    busy_students = np.unique(students[could_break], return_inverse=True)[1]
    return Limits(
        np.array([(k.exams, k.points or 0, k.points is None) for k, _ in windows], WINDOW),
        holds,
        _lists(np.column_stack([group_of[exams[could_break]], busy_students]), group_of.max() + 1),
    )


def _lists(pairs: np.ndarray, owners: int) -> RaggedLists:
    """Gather rows of (owner, item) into a sorted list for each owner."""
    owner, item = pairs[np.lexsort(pairs.T[::-1])].T
    return RaggedLists(np.searchsorted(owner, np.arange(owners + 1)), item.astype(np.uint32))
