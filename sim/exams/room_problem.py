"""An exam timetabling problem with rooms, which has the rules of ITC2007 and of an exams office."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.exams.problem import ExamProblem

Seating = Mapping[int, int]
"""How many of a cohort's students sit in each of its rooms, by room number."""


def with_extra_time(minutes: float, share: float) -> int:
    """In whole minutes, rounded up. A floating-point error does not add a minute."""
    return math.ceil(round(minutes * (1 + share), 6))


@dataclass(frozen=True)
class Room:
    name: str
    seats: int
    points: int = 0  # for each exam in it
    closed: frozenset[int] = frozenset()  # the periods in which it cannot be had at all
    # For each period during which it closes, the whole minutes from the start until it does.
    closes_after: Mapping[int, int] = field(default_factory=dict)
    building: str = ""  # a room with none counts as a building by itself
    kinds: frozenset[str] = frozenset()  # in lower case, such as "laboratory" or "accessible"

    def is_open(self, period: int, minutes: float) -> bool:
        """Whether it can be had for so long from the period's start."""
        return period not in self.closed and minutes <= self.closes_after.get(period, math.inf)


class Cohort(NamedTuple):
    """Students of one exam who are given rooms together.

    Those who need a separate room are one cohort, and all the others are another.
    """

    exam: int
    students: Sequence[int]
    is_separate: bool = False


class Limit(NamedTuple):
    """No student sits more than `exams` in any `days` running days of the calendar."""

    exams: int
    days: int
    points: int | None = None  # for each exam too many in each window; None makes it a hard rule


class PairWeights(NamedTuple):
    """ITC2007's points for two exams of one student."""

    in_a_row: int  # in consecutive periods of one day
    in_a_day: int  # on one day, and not in a row
    spread_periods: int  # two exams at most this many periods apart cost one point more


@dataclass(frozen=True, eq=False)
class RoomProblem(ExamProblem):
    """Adds rooms and further rules. The list of rooms may be empty, to use only those rules.

    Exams share a room unless they are `alone`. Rooms are given to `cohorts`. Each exam's first
    cohort has the exam's own number, so where nobody needs a separate room the two are the same.
    """

    rooms: Sequence[Room] = ()

    # Hard rules.
    together: Sequence[tuple[int, int]] = ()  # in one period
    apart: Sequence[tuple[int, int]] = ()  # in different periods
    in_order: Sequence[tuple[int, int]] = ()  # the first in an earlier period than the second
    alone: frozenset[int] = frozenset()  # no other exam is in any of its rooms
    most_rooms: Mapping[int, int] = field(default_factory=dict)  # by cohort; by default 1
    room_pins: Mapping[int, frozenset[int]] = field(default_factory=dict)  # a cohort uses no others
    in_one_building: frozenset[int] = frozenset()  # cohorts
    separate: frozenset[int] = frozenset()  # students who share a room only with each other
    kinds_needed: Mapping[int, frozenset[str]] = field(default_factory=dict)  # of a student's room
    students_per_invigilator: int | None = None  # in one room; None if they are not counted
    most_invigilators: int | None = None  # in one period
    # In a replan, the exams that have been sat, with the rooms of their first cohorts. Each is also
    # pinned to its period.
    fixed_rooms: Mapping[int, Seating] = field(default_factory=dict)
    extra_time: Mapping[int, float] = field(default_factory=dict)  # by student; 0.25 adds a quarter
    limits: Sequence[Limit] = ()

    # Points.
    pair_weights: PairWeights | None = None  # in place of the objective's spacing
    period_points: Mapping[int, int] = field(default_factory=dict)  # for each exam in it
    large: frozenset[int] = frozenset()  # exams
    late: frozenset[int] = frozenset()  # periods
    late_points: int = 0  # for each large exam in a late period
    mixed_points: int = 0  # for each length of exam in a room at one time, after the first
    split_points: int = 0  # for each room of a cohort, after the first
    separate_points: int = 0  # for each room and period that is given to separate cohorts
    # In a replan, each cohort's students who have a place in each room, without any who withdrew.
    earlier_rooms: Mapping[int, Seating] = field(default_factory=dict)
    room_change_points: int = 0  # for a cohort that keeps its earlier period and not its rooms

    def __post_init__(self) -> None:
        # With ITC2007's weights, `objective` is only a label.
        if self.pair_weights is None:
            super().__post_init__()

    @cached_property
    def spacing(self) -> np.ndarray:
        if self.pair_weights is None:
            return super().spacing
        in_a_row, in_a_day, spread = self.pair_weights
        places = np.arange(len(self.periods))
        days = np.array([period.start.toordinal() for period in self.periods])
        distance = abs(places[:, None] - places)
        points = np.where(distance == 1, in_a_row, in_a_day)
        points[days[:, None] != days] = 0
        points[distance <= spread] += 1
        np.fill_diagonal(points, 0)
        return points.astype(np.int32)

    @cached_property
    def needed_minutes(self) -> dict[int, float]:
        """Each exam's length for its student with the most extra time. Its period must hold it."""
        extra: dict[int, float] = {}
        for student, share in self.extra_time.items():
            for exam in self.enrolments.by_student[student]:
                extra[exam] = max(extra.get(exam, 0), share)
        return {
            exam: with_extra_time(minutes, extra[exam]) if exam in extra else minutes
            for exam, minutes in self.minutes.items()
        }

    @cached_property
    def cohorts(self) -> list[Cohort]:
        """One for each exam, and then the separate cohorts of the exams that have both kinds."""
        separate = self.separate if self.rooms else frozenset()
        with_others: list[list[int]] = [[] for _ in self.exams]
        apart: list[list[int]] = [[] for _ in self.exams]
        for student, exam in self.enrolments.pairs.tolist():
            (apart if student in separate else with_others)[exam].append(student)
        first, further = [], []
        for exam, students in enumerate(with_others):
            own = [Cohort(exam, students)] if students or not apart[exam] else []
            if apart[exam]:
                own.append(Cohort(exam, apart[exam], is_separate=True))
            first.append(own[0])
            further += own[1:]
        return first + further

    @cached_property
    def cohorts_of(self) -> list[list[int]]:
        """For each exam, the numbers of its one or two cohorts."""
        numbers: list[list[int]] = [[] for _ in self.exams]
        for number, cohort in enumerate(self.cohorts):
            numbers[cohort.exam].append(number)
        return numbers

    def cohort_name(self, cohort: int) -> str:
        exam, _, is_separate = self.cohorts[cohort]
        return f"the separate sitting of {self.exams[exam]}" if is_separate else self.exams[exam]

    def rooms_when_sat(self, cohort: int) -> Seating:
        """The rooms of a cohort whose exam is in `fixed_rooms`."""
        return self.fixed_rooms.get(cohort, self.earlier_rooms.get(cohort, {}))

    def minutes_in_room(self, cohort: int) -> float:
        """How long it needs its rooms. If its length is unknown, that is the whole period."""
        return self._minutes_in_room[cohort]

    @cached_property
    def _minutes_in_room(self) -> list[float]:
        found = []
        for exam, students, _ in self.cohorts:
            minutes = self.minutes.get(exam, math.inf)
            extra = max((self.extra_time[s] for s in self.extra_time.keys() & students), default=0)
            found.append(
                with_extra_time(minutes, extra) if extra and minutes < math.inf else minutes
            )
        return found

    @cached_property
    def suitable_rooms(self) -> list[frozenset[int]]:
        """For each cohort, the rooms that its pin allows and that suit all of its students."""
        every = frozenset(range(len(self.rooms)))
        found = []
        for number, cohort in enumerate(self.cohorts):
            rooms = self.room_pins.get(number, every) if every else every
            for student in self.kinds_needed.keys() & cohort.students:
                kinds = self.kinds_needed[student]
                rooms = frozenset(room for room in rooms if kinds <= self.rooms[room].kinds)
            found.append(rooms)
        return found

    @cached_property
    def building_numbers(self) -> list[int]:
        """Each room's building, counted from 0."""
        numbers: dict[str | int, int] = {}
        buildings = (room.building or number for number, room in enumerate(self.rooms))
        return [numbers.setdefault(building, len(numbers)) for building in buildings]

    def seats_by_site(self, rooms: Iterable[int], in_one_building: bool) -> list[list[int]]:
        """The rooms' seats from the largest down, as a list for each building or one for all."""
        sites = defaultdict(list)
        for room in rooms:
            site = self.building_numbers[room] if in_one_building else 0
            sites[site].append(self.rooms[room].seats)
        return [sorted(seats, reverse=True) for seats in sites.values()]

    def pooled_seats(self, period: int) -> float:
        """The most students that the period could seat, given its rooms and its invigilators."""
        seats = self.periods[period].seats
        if self.rooms:
            seats = min(seats, sum(room.seats for room in self.rooms if period not in room.closed))
        return min(seats, self.most_supervised)

    @property
    def most_supervised(self) -> float:
        """The most students that one period's invigilators could supervise."""
        if self.rooms and self.most_invigilators and self.students_per_invigilator:
            return self.most_invigilators * self.students_per_invigilator
        return math.inf

    def most_seats(self, cohort: int) -> list[int]:
        """For each period, the most seats that the cohort could have, or -1 with no room open."""
        minutes, most_rooms = self.minutes_in_room(cohort), self.most_rooms.get(cohort, 1)
        suitable, in_one_building = self.suitable_rooms[cohort], cohort in self.in_one_building
        key = minutes, most_rooms, suitable, in_one_building
        if key not in self._most_seats:
            self._most_seats[key] = found = []
            for period in range(len(self.periods)):
                rooms = (room for room in suitable if self.rooms[room].is_open(period, minutes))
                sites = self.seats_by_site(rooms, in_one_building)
                found.append(max((sum(seats[:most_rooms]) for seats in sites), default=-1))
        return self._most_seats[key]

    @cached_property
    def _most_seats(self) -> dict[object, list[int]]:
        """A cache, since thousands of exams have only a few lengths and rules on rooms."""
        return {}

    @property
    def hard_limits(self) -> list[Limit]:
        return [limit for limit in self.limits if limit.points is None]

    @property
    def has_closures(self) -> bool:
        return any(room.closed or room.closes_after for room in self.rooms)

    def windows(self, limit: Limit) -> list[frozenset[int]]:
        """The periods of each run of `limit.days` days, without runs that lie within another."""
        days = [period.start.toordinal() for period in self.periods]
        spans = [
            frozenset(period for period, day in enumerate(days) if 0 <= day - first < limit.days)
            for first in sorted(set(days))
        ]
        return [span for span in spans if not any(span < other for other in spans)]

    def cost(self, points: float, violations: int = 0) -> float:
        """The competition's cost is its points. An office's is points for each student."""
        return points if self.pair_weights else points / len(self.enrolments.students)
