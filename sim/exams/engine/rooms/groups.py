"""Exams that must sit together, as the single exams of a model without rooms."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from data import InputError
from sim.exams.engine.model import Model, allowed_periods, model_of, shared_students
from sim.exams.room_problem import RoomProblem

VIOLATION_POINTS = 2**44


def group_numbers(problem: RoomProblem) -> np.ndarray:
    """Of each exam. One with fixed rooms stays by itself, and pins those that are tied to it."""
    ties = [pair for pair in problem.together if not problem.fixed_rooms.keys() & pair]
    return connected_components(_links(ties, len(problem.exams)), directed=False)[1]


def group_model(problem: RoomProblem, group_of: np.ndarray) -> tuple[Model, np.ndarray]:
    """With each group's counts of exams and of large exams.

    A period's points for these are two more columns of `spacing`. The state holds the counts where
    it holds shared students, so that one dot product prices all three.
    """
    exams, periods = np.arange(len(group_of)), range(len(problem.periods))
    members = csr_array((np.ones_like(exams), (group_of, exams)))
    counts = members @ np.column_stack([np.ones_like(exams), np.isin(exams, list(problem.large))])
    own_points = np.array(
        [
            (problem.period_points.get(p, 0), problem.late_points * (p in problem.late))
            for p in periods
        ]
    )
    shared = csr_array(members @ shared_students(problem) @ members.T)
    apart = csr_array(members @ _links([*problem.apart, *problem.in_order], len(exams)) @ members.T)
    allowed = members @ ~exam_periods(problem) == 0
    allowed[((shared + apart).diagonal() > 0) & ~is_fixed(problem, group_of)] = False
    worst_points = int(problem.spacing.max()) * shared.sum(1) + counts @ own_points.max(0)
    if worst_points.max() >= 2**31:
        raise InputError(f"an exam could cost over {2**31:,} points; make the weights smaller")
    change_points = problem.change_points
    if change_points is None:
        change_points = int((worst_points + members @ _worst_room_points(problem)).max()) + 1
    seats = [
        min(period.seats, sum(problem.open_seats(p, 0)) if problem.rooms else 2**40)
        for p, period in enumerate(problem.periods)
    ]
    model = model_of(
        _with_zeros(shared, apart + apart.T),
        np.hstack([problem.spacing, own_points]).astype(np.int32),
        members @ problem.enrolments.sizes,
        np.array(seats, np.int64),
        allowed,
        _earlier_periods(problem, group_of),
        change_points * bool(problem.earlier),
        VIOLATION_POINTS,
    )
    return model, counts


def is_fixed(problem: RoomProblem, group_of: np.ndarray) -> np.ndarray:
    return np.isin(np.arange(group_of.max() + 1), group_of[list(problem.fixed_rooms)])


def exam_periods(problem: RoomProblem) -> np.ndarray:
    """(exam, period): whether it could sit there if it were the only exam."""
    allowed, sizes = allowed_periods(problem), problem.enrolments.sizes
    exams = range(len(sizes))
    needed = np.array([problem.needed_minutes.get(exam, 0) for exam in exams])
    allowed &= needed[:, None] <= [period.minutes for period in problem.periods]
    if problem.rooms:
        allowed &= sizes[:, None] <= np.array([problem.most_seats(exam) for exam in exams])
    for exam in problem.fixed_rooms:
        allowed[exam] = np.arange(len(problem.periods)) == min(problem.pinned[exam])
    for pair in problem.together:
        for one, other in (pair, pair[::-1]):
            if one in problem.fixed_rooms and other not in problem.fixed_rooms:
                allowed[other] &= allowed[one]
    return allowed


def _worst_room_points(problem: RoomProblem) -> np.ndarray:
    a_room = max((room.points for room in problem.rooms), default=0)
    a_room += problem.mixed_points + problem.split_points + problem.room_change_points
    return np.array([a_room * problem.most_rooms.get(e, 1) for e in range(len(problem.exams))])


def _earlier_periods(problem: RoomProblem, group_of: np.ndarray) -> np.ndarray:
    """A group pays once for leaving the earlier period of its largest exam that has one."""
    earlier = np.full(group_of.max() + 1, -1)
    for exam in sorted(problem.earlier, key=problem.enrolments.sizes.__getitem__):
        if problem.earlier[exam] >= 0:
            earlier[group_of[exam]] = problem.earlier[exam]
    return earlier


def _links(pairs: Sequence[tuple[int, int]], count: int) -> csr_array:
    ones, others = np.array(pairs, int).reshape(-1, 2).T
    return csr_array((np.ones(len(pairs), int), (ones, others)), (count, count))


def _with_zeros(shared: csr_array, apart: csr_array) -> csr_array:
    """Groups that are kept apart become rivals, even with no student in common."""
    links = coo_array(shared + (apart > 0))
    rows, columns = (each[links.row != links.col] for each in links.coords)
    students = shared[rows, columns] if len(rows) else np.zeros(0, int)
    return csr_array((students, (rows, columns)), shared.shape).sorted_indices()
