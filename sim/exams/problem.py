"""An exam timetabling problem without rooms.

Exams, students and periods go by their numbers, which are their places in the problem's lists.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np

from data import InputError
from data.errors import one_of
from data.tables.columns import Column
from sim.exams.calendar import Period
from sim.exams.objectives import OBJECTIVES, VIOLATION_WEIGHT, spacing_points
from sim.exams.published import Place, Published, calendar_id_for

MAX_EXAMS = 20_000
MAX_PAIRS = 30_000_000  # of exams that one student sits, over all students


@dataclass(frozen=True, eq=False)
class Enrolments:
    """Which students sit which exams."""

    exams: Sequence[str]
    students: Sequence[str]
    pairs: np.ndarray  # rows of a student's number and an exam's, sorted and without repeats
    titles: Mapping[str, str] = field(default_factory=dict)  # of those exams that have one

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]], exams: Iterable[str] = ()) -> Self:
        """From (student, exam) names. `exams` may add some that nobody sits."""
        listed = list(pairs)
        return cls.of_columns(Column(s for s, _ in listed), Column(e for _, e in listed), exams)

    @classmethod
    def of_columns(cls, students: Column, sat: Column, exams: Iterable[str]) -> Self:
        """From two columns of names. The names in `exams` take the first numbers."""
        exam_of = {name: index for index, name in enumerate(dict.fromkeys([*exams, *sat.distinct]))}
        exam = np.array([exam_of[name] for name in sat.distinct], np.int64)[sat.codes]
        # A pair is packed into one integer, since those sort far faster than rows.
        packed = np.sort(students.codes.astype(np.int64) << 32 | exam)
        if not len(packed):
            raise InputError("there are no enrolments")
        if len(exam_of) > MAX_EXAMS:
            raise InputError(f"{len(exam_of):,} exams is over the limit of {MAX_EXAMS:,}")
        distinct = packed[np.diff(packed, prepend=-1) > 0]
        pairs = np.stack([distinct >> 32, distinct & 0xFFFFFFFF], 1)
        loads = np.bincount(pairs[:, 0])
        if (loads * (loads - 1) // 2).sum() > MAX_PAIRS:
            raise InputError(
                f"students sit over {MAX_PAIRS:,} pairs of exams, which is the limit; student "
                f"{students.distinct[int(loads.argmax())]!r} alone has {loads.max():,} exams"
            )
        return cls(list(exam_of), students.distinct, pairs)

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each exam's number of students."""
        return np.bincount(self.pairs[:, 1], minlength=len(self.exams))

    @cached_property
    def by_student(self) -> list[list[int]]:
        """Each student's exams."""
        exams: list[list[int]] = [[] for _ in self.students]
        for student, exam in self.pairs.tolist():
            exams[student].append(exam)
        return exams


@dataclass(frozen=True, eq=False)
class ExamProblem:
    """Give each exam a period, with no clash and enough seats, at the fewest points."""

    enrolments: Enrolments
    periods: Sequence[Period]
    objective: str = "proximity"
    has_dates: bool = False  # without a calendar, the periods' times are made up

    # Rules, each for those exams that have one.
    minutes: Mapping[int, float] = field(default_factory=dict)
    pinned: Mapping[int, frozenset[int]] = field(default_factory=dict)  # to one of these periods
    forbidden: Mapping[int, frozenset[int]] = field(default_factory=dict)

    # A replan keeps close to an earlier timetable.
    earlier: Mapping[int, int] = field(default_factory=dict)  # an exam's period; -1 if that is gone
    change_points: int | None = None  # for moving an exam; by default more than a move can gain
    earlier_places: Mapping[int, Place] = field(default_factory=dict)  # as they were published
    # Nothing changes before this time. The loader enforces that through `pinned` and `forbidden`.
    replan_from: datetime | None = None
    published: Published = field(default_factory=Published)

    def __post_init__(self) -> None:
        one_of("objective", OBJECTIVES)(self.objective)

    @property
    def exams(self) -> Sequence[str]:
        return self.enrolments.exams

    @cached_property
    def exam_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.exams)}

    @property
    def periods_are_named(self) -> bool:
        return any(period.name != str(place) for place, period in enumerate(self.periods))

    @cached_property
    def past(self) -> frozenset[int]:
        """The periods that a replan leaves as they were."""
        return frozenset(p for p, period in enumerate(self.periods) if self.is_past(period.start))

    def is_past(self, start: datetime | None) -> bool:
        """Whether that is before the replanning date."""
        return bool(start and self.replan_from and start < self.replan_from)

    @property
    def calendar_id(self) -> str:
        """A replan inherits it, so that each exam's calendar event replaces its earlier one."""
        first = min(period.start for period in self.periods)
        return self.published.calendar_id or calendar_id_for(first)

    @cached_property
    def spacing(self) -> np.ndarray:
        """For every two periods, the points of a student who has an exam in each."""
        return spacing_points(self.objective, self.periods)

    def cost(self, points: float, violations: int = 0) -> float:
        """The objective's figure. `violations` counts clashes and missing seats."""
        if self.objective == "seats":
            return points + VIOLATION_WEIGHT * violations
        return points / len(self.enrolments.students)

    def period_name(self, period: int) -> str:
        if self.has_dates:
            return f"{self.periods[period].start:%Y-%m-%d %H:%M}"
        return f"period {period}"
