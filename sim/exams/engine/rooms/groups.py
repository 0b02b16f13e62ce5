"""Merge the exams that must sit together into groups, which the plain model treats as its exams."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from data import InputError
from sim.exams.constraints import allowed_periods, shared_students
from sim.exams.engine.model import PeriodModel, model_of
from sim.exams.room_problem import RoomProblem

VIOLATION_POINTS = 2**44  # for a group with no period; far above any timetable's points


def group_numbers(problem: RoomProblem) -> np.ndarray:
    """Each exam's group.

    An exam that has been sat stays in a group by itself. `exam_periods` holds the exams that are
    tied to it to its period.
    """
    ties = [pair for pair in problem.together if not problem.fixed_rooms.keys() & pair]
    return connected_components(_links(ties, len(problem.exams)), directed=False)[1]


def group_model(problem: RoomProblem, group_of: np.ndarray) -> tuple[PeriodModel, np.ndarray]:
    """The plain model of the groups, and each group's tallies of what periods charge for.

    A period may cost points for each exam in it, for each large one, and for each student. Those
    of these prices that the problem has become more columns of `spacing`, and the state holds the
    tallies in the same columns of `shared_in`. So the dot product that prices a group's spacing
    prices them too, at no cost.
    """
    exams = np.arange(len(group_of))
    periods = range(len(problem.periods))
    sizes = problem.enrolments.sizes
    # (group, exam). To multiply by this matrix sums over each group's exams.
    members = csr_array((np.ones_like(exams), (group_of, exams)))
    is_large = np.isin(exams, list(problem.large))
    tallies = members @ np.column_stack([np.ones_like(exams), is_large, sizes])
    own_points = np.array(
        [
            (problem.period_points.get(p, 0), problem.late_points * (p in problem.late), at.penalty)
            for p, at in enumerate(problem.periods)
        ]
    )
    is_priced = own_points.any(0)
    tallies, own_points = tallies[:, is_priced], own_points[:, is_priced]
    shared = csr_array(members @ shared_students(problem) @ members.T)
    apart = csr_array(members @ _links([*problem.apart, *problem.in_order], len(exams)) @ members.T)
    allowed = (members @ ~exam_periods(problem)) == 0
    # A group has no period if its own exams clash, or must be apart.
    allowed[((shared + apart).diagonal() > 0) & ~is_fixed(problem, group_of)] = False
    worst_points = int(problem.spacing.max()) * shared.sum(1) + tallies @ own_points.max(0)
    if worst_points.max() >= 2**31:
        raise InputError(f"an exam could cost over {2**31:,} points; make the weights smaller")
    if not problem.earlier:
        change_points = 0
    elif problem.change_points is not None:
        change_points = problem.change_points
    else:
        change_points = int((worst_points + members @ _worst_room_points(problem)).max()) + 1
    seats = [min(problem.pooled_seats(period), 2**40) for period in periods]
    model = model_of(
        _with_zeros(shared, apart + apart.T),
        np.hstack([problem.spacing, own_points]).astype(np.int32),
        members @ sizes,
        np.array(seats, np.int64),
        allowed,
        _earlier_periods(problem, group_of),
        change_points,
        VIOLATION_POINTS,
    )
    return model, tallies


def is_fixed(problem: RoomProblem, group_of: np.ndarray) -> np.ndarray:
    """For each group, whether it has been sat."""
    return np.isin(np.arange(group_of.max() + 1), group_of[list(problem.fixed_rooms)])


def exam_periods(problem: RoomProblem) -> np.ndarray:
    """For each exam and period, whether the exam could be there if it were the only one."""
    allowed = allowed_periods(problem)
    exams = range(len(problem.exams))
    needed = np.array([problem.needed_minutes.get(exam, 0) for exam in exams])
    allowed &= needed[:, None] <= [period.minutes for period in problem.periods]
    if problem.rooms:
        for number, cohort in enumerate(problem.cohorts):
            allowed[cohort.exam] &= len(cohort.students) <= np.array(problem.most_seats(number))
    for exam in problem.fixed_rooms:
        allowed[exam] = np.arange(len(problem.periods)) == min(problem.pinned[exam])
    for pair in problem.together:
        for one, other in (pair, pair[::-1]):
            if one in problem.fixed_rooms and other not in problem.fixed_rooms:
                allowed[other] &= allowed[one]
    return allowed


def _worst_room_points(problem: RoomProblem) -> np.ndarray:
    """For each exam, an upper bound on the points for its rooms."""
    a_room = max((room.points for room in problem.rooms), default=0)
    a_room += problem.mixed_points + problem.split_points + problem.room_change_points
    a_room += problem.separate_points
    rooms = [sum(problem.most_rooms.get(each, 1) for each in own) for own in problem.cohorts_of]
    return a_room * np.array(rooms)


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
    """The conflict graph, with an explicit zero for groups that are apart and share no student."""
    links = coo_array(shared + (apart > 0))
    rows, columns = (each[links.row != links.col] for each in links.coords)
    students = shared[rows, columns] if len(rows) else np.zeros(0, int)
    return csr_array((students, (rows, columns)), shared.shape).sorted_indices()
