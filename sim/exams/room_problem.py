"""An exam timetabling problem with rooms, which has the rules of ITC2007 and of an exams office."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.exams.problem import ExamProblem

Seating = Mapping[int, int]
"""How many of an exam's students sit in each of its rooms, by room number."""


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

    def is_open(self, period: int, minutes: float) -> bool:
        """Whether it can be had for so long from the period's start."""
        return period not in self.closed and minutes <= self.closes_after.get(period, math.inf)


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

    Exams share a room unless they are `alone`.
    """

    rooms: Sequence[Room] = ()

    # Hard rules.
    together: Sequence[tuple[int, int]] = ()  # in one period
    apart: Sequence[tuple[int, int]] = ()  # in different periods
    in_order: Sequence[tuple[int, int]] = ()  # the first in an earlier period than the second
    alone: frozenset[int] = frozenset()  # no other exam is in any of its rooms
    most_rooms: Mapping[int, int] = field(default_factory=dict)  # for an exam; by default 1
    # The rooms of the exams that have been sat, in a replan. Each is also pinned to its period.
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
    split_points: int = 0  # for each room of an exam, after the first
    # In a replan, each exam's students who have a place in each room, without any who withdrew.
    earlier_rooms: Mapping[int, Seating] = field(default_factory=dict)
    room_change_points: int = 0  # for an exam that keeps its earlier period and not its rooms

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

    def minutes_in_room(self, exam: int) -> float:
        """How long the exam needs its rooms. If its length is unknown, that is the whole period."""
        return self.needed_minutes.get(exam, math.inf)

    def open_seats(self, period: int, minutes: float) -> list[int]:
        """The seats of each room that is open for so long in the period, from the largest down."""
        seats = (room.seats for room in self.rooms if room.is_open(period, minutes))
        return sorted(seats, reverse=True)

    def most_seats(self, exam: int) -> list[int]:
        """For each period, the most students that the exam could seat, or -1 with no room open."""
        key = self.minutes_in_room(exam), self.most_rooms.get(exam, 1)
        if key not in self._most_seats:
            minutes, most_rooms = key
            self._most_seats[key] = [
                sum(self.open_seats(period, minutes)[:most_rooms] or [-1])
                for period in range(len(self.periods))
            ]
        return self._most_seats[key]

    @cached_property
    def _most_seats(self) -> dict[tuple[float, int], list[int]]:
        """A cache, since thousands of exams have only a few lengths and limits on rooms."""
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
