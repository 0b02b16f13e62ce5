"""An exam timetabling problem with rooms. It holds the rules of ITC2007, and an office's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sim.exams.problem import ExamProblem

Seating = Mapping[int, int]
"""How many of an exam's students sit in each of its rooms, by room number."""


@dataclass(frozen=True)
class Room:
    name: str
    seats: int
    points: int = 0  # for each exam in it
    closed: frozenset[int] = frozenset()  # periods
    # In a period during which the room closes: the whole minutes for which it is still open.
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

    in_a_row: int
    in_a_day: int
    spread_periods: int  # a distance, within which a pair costs one point more


@dataclass(frozen=True, eq=False)
class RoomProblem(ExamProblem):
    """Exams, periods, rooms and students go by number. Exams share a room unless told not to."""

    rooms: Sequence[Room] = ()

    # Hard rules.
    together: Sequence[tuple[int, int]] = ()  # in one period
    apart: Sequence[tuple[int, int]] = ()  # in different periods
    in_order: Sequence[tuple[int, int]] = ()  # the first in an earlier period than the second
    alone: frozenset[int] = frozenset()  # no other exam is in any of its rooms
    most_rooms: Mapping[int, int] = field(default_factory=dict)  # to split it over; by default 1
    fixed_rooms: Mapping[int, Seating] = field(default_factory=dict)  # of exams pinned to a period
    extra_time: Mapping[int, float] = field(default_factory=dict)  # by student; 0.25 adds a quarter
    limits: Sequence[Limit] = ()

    # Points.
    pair_weights: PairWeights | None = None  # in place of the objective's spacing
    period_points: Mapping[int, int] = field(default_factory=dict)  # for each exam in it
    large: frozenset[int] = frozenset()  # each of these exams costs `late_points` ...
    late: frozenset[int] = frozenset()  # ... in one of these periods
    late_points: int = 0
    mixed_points: int = 0  # for each length of exam in a room at one time, after the first
    split_points: int = 0  # for each room of an exam, after the first
    # The students who hold a place in each room, which leaves out those known to have withdrawn.
    earlier_rooms: Mapping[int, Seating] = field(default_factory=dict)
    room_change_points: int = 0  # for an exam that keeps its earlier period and not its rooms

    def __post_init__(self) -> None:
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
        points = (days[:, None] == days) * np.where(distance == 1, in_a_row, in_a_day)
        return ((points + (distance <= spread)) * (distance > 0)).astype(np.int32)

    @cached_property
    def needed_minutes(self) -> dict[int, float]:
        """Each exam's length for its student with the most extra time. Its period must hold it."""
        extra: dict[int, float] = {}
        for student, share in self.extra_time.items():
            for exam in self.enrolments.by_student[student]:
                extra[exam] = max(extra.get(exam, 0), share)
        return {
            exam: math.ceil(round(minutes * (1 + extra[exam]), 6)) if exam in extra else minutes
            for exam, minutes in self.minutes.items()
        }

    def minutes_in_room(self, exam: int) -> float:
        """An exam of unknown length needs its rooms for the whole of any period."""
        return self.needed_minutes.get(exam, math.inf)

    def open_seats(self, period: int, minutes: float) -> list[int]:
        """The seats of each room that is open for so long in the period, from the largest down."""
        seats = (room.seats for room in self.rooms if room.is_open(period, minutes))
        return sorted(seats, reverse=True)

    def most_seats(self, exam: int) -> list[int]:
        """For each period, what the exam's best choice of rooms holds. It is -1 with none open."""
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
        """Thousands of exams have only a few different lengths and limits on rooms."""
        return {}

    def windows(self, limit: Limit) -> list[frozenset[int]]:
        """The periods in the `limit.days` days from each date, but for those within another."""
        days = [period.start.toordinal() for period in self.periods]
        spans = [
            frozenset(period for period, day in enumerate(days) if 0 <= day - first < limit.days)
            for first in sorted(set(days))
        ]
        return [span for span in spans if not any(span < other for other in spans)]

    def cost(self, points: float, violations: int = 0) -> float:
        """The competition's cost is its points. An office's is points for each student."""
        return points if self.pair_weights else points / len(self.enrolments.students)
