"""The plain judge of a timetable. It goes student by student, and uses none of the search."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

from sim.exams.problem import ExamProblem

FAULTS_SHOWN = 20


class Fault(NamedTuple):
    exams: Sequence[int]
    words: str


@dataclass(frozen=True)
class Timetable:
    """A timetable that has been checked. Only `check` makes one."""

    problem: ExamProblem
    periods: Sequence[int]  # of each exam
    student_points: Sequence[int]
    clashes: int  # each student's pairs of exams at once
    missing_seats: int
    faults: Sequence[Fault]

    @property
    def feasible(self) -> bool:
        return not self.faults

    @property
    def total(self) -> int:
        return sum(self.student_points)

    @property
    def cost(self) -> float:
        return self.problem.cost(self.total, self.clashes + self.missing_seats)

    @property
    def moved(self) -> list[int]:
        return [exam for exam, was in self.problem.earlier.items() if self.periods[exam] != was]

    @property
    def rules(self) -> dict[str, bool]:
        """Each kind of rule, and whether the problem has any to check."""
        problem = self.problem
        return {
            "clashes": True,
            "seats": any(period.seats < math.inf for period in problem.periods),
            "durations": bool(problem.minutes),
            "pins": bool(problem.pinned),
            "forbidden periods": bool(problem.forbidden),
        }

    def verdict(self) -> str:
        problem = self.problem
        if not self.feasible:
            more = f", and {len(self.faults) - 1:,} more fault(s)" * (len(self.faults) > 1)
            return f"The timetable is INVALID: {self.faults[0].words}{more}."
        moved = f" {len(self.moved):,} exam(s) have moved." * bool(problem.earlier)
        checked = ", ".join(rule for rule, given in self.rules.items() if given)
        unchecked = ", ".join(rule for rule, given in self.rules.items() if not given)
        return (
            f"The timetable of {len(problem.exams):,} exams is valid. Its {problem.objective} "
            f"cost is {round(self.cost, 4):,}, from {self.total:,} points over "
            f"{len(problem.enrolments.students):,} students.{moved} Checked: {checked}."
            + f" Not given, so not checked: {unchecked}."
            * bool(unchecked)
        )

    def summary(self) -> dict[str, Any]:
        return {
            "feasible": self.feasible,
            "checked": [rule for rule, given in self.rules.items() if given],
            "cost": self.cost,
            "objective": self.problem.objective,
            "total": self.total,
            **({"fitness": -1 / (1 + self.cost)} if self.problem.objective == "seats" else {}),
            "clashes": self.clashes,
            "missing_seats": self.missing_seats,
            **({"moved": len(self.moved)} if self.problem.earlier else {}),
            "faults": [fault.words for fault in self.faults[:FAULTS_SHOWN]],
        }


def check(problem: ExamProblem, periods: Sequence[int]) -> Timetable:
    if len(periods) != len(problem.exams) or not set(periods) <= set(range(len(problem.periods))):
        raise ValueError("a timetable gives each exam one of the problem's periods")
    spacing, student_points = problem.spacing.tolist(), []
    clashes: Counter[tuple[int, int]] = Counter()
    seated: Counter[int] = Counter()
    for exams in problem.enrolments.by_student:
        pairs = list(combinations(exams, 2))
        student_points.append(sum(spacing[periods[a]][periods[b]] for a, b in pairs))
        clashes.update((a, b) for a, b in pairs if periods[a] == periods[b])
        seated.update(periods[exam] for exam in exams)
    missing = {
        p: int(n - problem.periods[p].seats)
        for p, n in seated.items()
        if n > problem.periods[p].seats
    }
    names = problem.exams
    faults = [
        *(
            Fault((a, b), f"{names[a]} and {names[b]} clash for {n} student(s)")
            for (a, b), n in clashes.most_common()
        ),
        *(
            Fault(
                [exam for exam, p in enumerate(periods) if p == full],
                f"{problem.period_name(full)} lacks {n} seat(s)",
            )
            for full, n in missing.items()
        ),
        *_misplaced(problem, periods),
    ]
    return Timetable(
        problem, periods, student_points, clashes.total(), sum(missing.values()), faults
    )


def _misplaced(problem: ExamProblem, periods: Sequence[int]) -> Iterator[Fault]:
    for exam, period in enumerate(periods):
        broken = {
            "is too long for": problem.minutes.get(exam, 0) > problem.periods[period].minutes,
            "is pinned elsewhere than": period not in problem.pinned.get(exam, [period]),
            "is forbidden in": period in problem.forbidden.get(exam, ()),
        }
        for rule in filter(broken.get, broken):
            yield Fault([exam], f"{problem.exams[exam]} {rule} {problem.period_name(period)}")
