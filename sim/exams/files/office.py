"""Add an office's tables and rules to a plain problem, and give its wishes their weights.

The search minimises one sum of points. So the weights are chosen to put the wishes in order: a
student's third exam in a day outweighs an exam that a replan moves, a move outweighs a change of
rooms, and that outweighs the points for rooms.
"""

import math
from collections import Counter
from dataclasses import fields, replace

import numpy as np

from data import note
from sim.exams.files.extra_time import with_arrangements
from sim.exams.files.office_tables import ExamDetails, read_links
from sim.exams.files.pins import with_pins
from sim.exams.files.replanning import with_earlier
from sim.exams.files.room_tables import read_rooms
from sim.exams.files.rules import Rules, RuleTables
from sim.exams.files.splitting import with_splitting
from sim.exams.objectives import prices_violations
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import Limit, RoomProblem

USUAL_STUDENTS_PER_INVIGILATOR = 30
MOST_IN_A_DAY = 2  # for one student; a day with more exams is crowded
LATE_SHARE = 1 / 3  # of the days
# The unit of these three is one student who sits two exams with the least rest.
SPLIT_WORTH = 2
SEPARATE_ROOM_WORTH = 2
MIXED_LENGTHS_WORTH = 0.5
SEATS_FOR_A_POINT = 100  # for each exam in a room, so that small exams keep out of halls
MOVES_FOR_A_CROWDED_DAY = 20  # a replan moves up to so many exams to spare a student one
ROOM_CHANGES_FOR_A_MOVE = 8


def with_office(
    plain: ExamProblem, rules: Rules, tables: RuleTables, details: ExamDetails, numbered: bool
) -> ExamProblem:
    """The result is a `RoomProblem` only if it must be, since the plain search is faster."""
    problem = RoomProblem(**{field.name: getattr(plain, field.name) for field in fields(plain)})
    if tables.rooms:
        problem = _with_rooms(problem, rules, tables, details)
    elif details.table and (details.alone or details.most_rooms):
        note(details.table.source, "without `rooms`, it does not matter who shares or is split")
    if tables.links:
        together, apart, in_order = read_links(problem, tables.links, numbered)
        problem = replace(problem, together=together, apart=apart, in_order=in_order)
    if tables.extra_time:
        problem = with_arrangements(problem, tables.extra_time)
    if tables.pins:
        problem = with_pins(problem, tables.pins, numbered)
    if tables.rooms:
        problem = with_splitting(problem, details, tables.rooms)
    if rules.large_from:
        problem = _with_large_exams_early(problem, rules.large_from)
    if tables.earlier:
        problem = with_earlier(problem, rules, tables, numbered)
    problem = _with_limits_and_changes(problem, rules)
    if needs_room_search(problem) or problem.limits or problem.fixed_rooms:
        return problem
    kept = {field.name: getattr(problem, field.name) for field in fields(plain)}
    return replace(ExamProblem(**kept), change_points=rules.change_points)


def needs_room_search(problem: RoomProblem) -> bool:
    """Whether the user gave a rule that the plain model cannot keep."""
    links = problem.together, problem.apart, problem.in_order
    wishes = problem.large, _worst_penalty(problem)
    return any([problem.rooms, *links, problem.extra_time, *wishes, problem.hard_limits])


def _worst_pair(problem: ExamProblem) -> int:
    """The most points that one student can have for two exams."""
    return max(1, int(problem.spacing.max()))


def _worst_penalty(problem: ExamProblem) -> int:
    return max(period.penalty for period in problem.periods)


def _with_rooms(
    problem: RoomProblem, rules: Rules, tables: RuleTables, details: ExamDetails
) -> RoomProblem:
    assert tables.rooms
    rooms = read_rooms(problem, tables.rooms, tables.unavailable)
    return replace(
        problem,
        rooms=[replace(room, points=room.seats // SEATS_FOR_A_POINT) for room in rooms],
        alone=frozenset(e for e, name in enumerate(problem.exams) if name in details.alone),
        students_per_invigilator=rules.students_per_invigilator or USUAL_STUDENTS_PER_INVIGILATOR,
        most_invigilators=rules.max_invigilators,
        separate_points=SEPARATE_ROOM_WORTH * _worst_pair(problem),
        split_points=SPLIT_WORTH * _worst_pair(problem),
        mixed_points=math.ceil(MIXED_LENGTHS_WORTH * _worst_pair(problem)),
    )


def _with_large_exams_early(problem: RoomProblem, students: int) -> RoomProblem:
    """A large exam in the last days costs as much as `students` with the least rest."""
    starts = [period.start for period in problem.periods]
    days = sorted({start.date() for start in starts})
    late_days = days[len(days) - round(LATE_SHARE * len(days)) :]
    return replace(
        problem,
        large=frozenset(np.flatnonzero(problem.enrolments.sizes >= students).tolist()),
        late=frozenset(p for p, start in enumerate(starts) if start.date() in late_days),
        late_points=students * _worst_pair(problem),
    )


def _with_limits_and_changes(problem: RoomProblem, rules: Rules) -> RoomProblem:
    beyond_any_gain = _beyond_any_gain(problem)
    change_points = beyond_any_gain if rules.change_points is None else rules.change_points
    most_exams = int(np.bincount(problem.enrolments.pairs[:, 0]).max())  # of any student
    # A daily limit that nobody could reach is there only to lift the default.
    limits = [Limit(exams, days) for exams, days in rules.limits if days > 1 or exams < most_exams]
    if _avoids_crowded_days(problem, rules, most_exams):
        points = MOVES_FOR_A_CROWDED_DAY * max(beyond_any_gain, change_points)
        limits.append(Limit(MOST_IN_A_DAY, 1, points))
    room_change_points = math.ceil(change_points / ROOM_CHANGES_FOR_A_MOVE)
    return replace(
        problem,
        limits=limits,
        change_points=change_points if problem.earlier else None,
        room_change_points=room_change_points if problem.earlier_rooms else 0,
    )


def _beyond_any_gain(problem: RoomProblem) -> int:
    """A price for moving an exam that is above all that the move could save.

    It is also so high that its share for a change of rooms is above all that rooms could save.
    """
    students, exams = problem.enrolments.pairs.T
    other_exams = np.bincount(students)[students] - 1  # of the student, for each enrolment
    most_pairs = int(np.bincount(exams, other_exams).max())
    in_a_room = problem.split_points + problem.mixed_points
    in_a_room += max((room.points for room in problem.rooms), default=0)
    in_a_room += problem.separate_points if problem.separate else 0
    most_rooms = (sum(problem.most_rooms.get(c, 0) for c in own) for own in problem.cohorts_of)
    in_rooms = in_a_room * max(most_rooms)
    by_a_move = most_pairs * _worst_pair(problem) + problem.late_points + in_rooms
    by_a_move += _worst_penalty(problem) * int(problem.enrolments.sizes.max())
    return 1 + max(by_a_move, ROOM_CHANGES_FOR_A_MOVE * in_rooms)


def _avoids_crowded_days(problem: RoomProblem, rules: Rules, most_exams: int) -> bool:
    """It does by default, if such a day is possible and the user's own limits say nothing of it."""
    if not problem.has_dates or prices_violations(problem.objective):
        return False
    periods_a_day = Counter(period.start.date() for period in problem.periods)
    is_possible = min(most_exams, max(periods_a_day.values())) > MOST_IN_A_DAY
    is_settled = any(days == 1 or exams <= MOST_IN_A_DAY for exams, days in rules.limits)
    return is_possible and not is_settled
