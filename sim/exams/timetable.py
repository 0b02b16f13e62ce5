"""A timetable that has been checked, and what it means for its students."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import Any, NamedTuple

from data.words import counted
from sim.exams.notices.seats import Layout, Seat, allocate_seats
from sim.exams.notices.student_changes import StudentChange, student_changes
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem, Seating

FAULTS_SHOWN = 20
AFFECTED = {
    "three_in_a_day": "three or more exams in a day",
    "two_in_a_day": "two exams in a day",
    "days_running": "exams on two days running",
    "moved": "an exam at a new time",
    "room_changed": "an exam in another room, at the same time",
    "seat_changed": "another seat in the same room",
}


class Fault(NamedTuple):
    exams: Sequence[int]
    words: str


@dataclass(frozen=True)
class Timetable:
    """Only `check` makes one."""

    problem: ExamProblem
    periods: Sequence[int]  # of each exam
    seatings: Sequence[Seating]  # of each exam; empty where the problem has no rooms
    student_points: Sequence[int]
    costs: Mapping[str, int]  # points, by what they are for
    limit_points: int  # these outrank `costs`, as changes do, and so are no part of `cost`
    clashes: int  # each student's pairs of exams at once
    missing_seats: int
    faults: Sequence[Fault]

    @property
    def feasible(self) -> bool:
        return not self.faults

    @property
    def total(self) -> int:
        return sum(self.costs.values())

    @property
    def points(self) -> int:
        """What the search minimises, beside the changes of a replan."""
        return self.total + self.limit_points

    @property
    def cost(self) -> float:
        return self.problem.cost(self.total, self.clashes + self.missing_seats)

    @property
    def moved(self) -> list[int]:
        return [exam for exam, was in self.problem.earlier.items() if self.periods[exam] != was]

    @property
    def room_changed(self) -> list[int]:
        """The exams that have kept their period, and not their rooms."""
        problem = self.problem
        if not isinstance(problem, RoomProblem):
            return []
        was = {
            exam: {problem.rooms[r].name for r in s} for exam, s in problem.earlier_rooms.items()
        }
        was |= {exam: set(at.rooms) for exam, at in problem.earlier_places.items() if at.rooms}
        return [
            exam
            for exam, rooms in was.items()
            if self.periods[exam] == problem.earlier[exam] and rooms != set(self.rooms_of(exam))
        ]

    @cached_property
    def end_changed(self) -> set[int]:
        """The exams still to come that have kept their start, and not their length."""
        problem = self.problem
        return {
            exam
            for exam, place in problem.earlier_places.items()
            if problem.has_dates
            and self.periods[exam] == problem.earlier[exam]
            and self.periods[exam] not in problem.past
            and place.end not in ("", f"{self.end_of(exam):%H:%M}")
        }

    def end_of(self, exam: int, extra_time: float = 0) -> datetime:
        """An exam of unknown length lasts for its whole period."""
        period = self.problem.periods[self.periods[exam]]
        minutes = self.problem.minutes.get(exam, period.minutes)
        return period.start + timedelta(minutes=math.ceil(round(minutes * (1 + extra_time), 6)))

    @cached_property
    def seats(self) -> list[Seat]:
        """Of each student in each exam, but for those who enrolled after it was sat."""
        problem, published = self.problem, self.problem.published
        extra = problem.extra_time if isinstance(problem, RoomProblem) else {}
        layouts = {
            exam: Layout(problem.period_name(period), self.rooms_of(exam))
            for exam, period in enumerate(self.periods)
        }
        end_of, seats = cache(self.end_of), []
        for (student, exam), place in allocate_seats(problem, layouts, published.sittings).items():
            names = problem.enrolments.students[student], problem.exams[exam]
            is_late = published.has_student_list and names not in published.sittings
            if not (is_late and self.periods[exam] in problem.past):
                seats.append(Seat(student, exam, *place, end_of(exam, extra.get(student, 0))))
        return seats

    @cached_property
    def student_changes(self) -> list[StudentChange]:
        """All that students must be told of a replan, by student."""
        if not self.problem.earlier:
            return []
        changes = student_changes(self.problem, self.periods, self.seats, self.end_changed)
        return sorted(changes, key=lambda each: (len(each.student), each.student, each.exam))

    @property
    def students_to_tell(self) -> int:
        return len({each.student for each in self.student_changes})

    def rooms_of(self, exam: int) -> dict[str, int]:
        """Its students in each room, in the order of the rooms' table."""
        rooms = self.problem.rooms if isinstance(self.problem, RoomProblem) else ()
        return {rooms[room].name: int(n) for room, n in sorted(self.seatings[exam].items())}

    @cached_property
    def affected(self) -> dict[str, int]:
        """How many students have each of the things in `AFFECTED`, of those that apply."""
        problem, found = self.problem, dict[str, int]()
        if problem.has_dates:
            day = [problem.periods[period].start.toordinal() for period in self.periods]
            loads = [Counter(day[e] for e in exams) for exams in problem.enrolments.by_student]
            found["three_in_a_day"] = sum(max(load.values()) > 2 for load in loads)
            found["two_in_a_day"] = sum(2 in load.values() for load in loads)
            found["days_running"] = sum(any(d + 1 in load for d in load) for load in loads)
        if problem.earlier:
            found["moved"] = self._students_of(set(self.moved))
            if any(self.seatings):
                for change in ("room", "seat"):
                    students = {c.student for c in self.student_changes if c.change == change}
                    found[f"{change}_changed"] = len(students)
        return found

    def _students_of(self, chosen: set[int]) -> int:
        return sum(not chosen.isdisjoint(exams) for exams in self.problem.enrolments.by_student)

    @property
    def rules(self) -> dict[str, bool]:
        """Each kind of rule, and whether the problem has any. The rarer are here only if it has."""
        problem = self.problem
        rarer = {"the replanning date": bool(problem.past)}
        if isinstance(problem, RoomProblem):
            rarer |= {
                "unavailable rooms": any(
                    room.closed or room.closes_after for room in problem.rooms
                ),
                "exams alone": bool(problem.alone),
                "splits": bool(problem.most_rooms),
                "together": bool(problem.together),
                "apart": bool(problem.apart),
                "order": bool(problem.in_order),
                "extra time": bool(problem.extra_time),
                "limits": any(limit.points is None for limit in problem.limits),
            }
        return {
            "clashes": True,
            "seats": any(self.seatings) or any(p.seats < math.inf for p in problem.periods),
            "durations": bool(problem.minutes),
            "pins": any(not periods <= problem.past for periods in problem.pinned.values()),
            "forbidden periods": any(each - problem.past for each in problem.forbidden.values()),
            **dict.fromkeys(filter(rarer.get, rarer), True),
        }

    def verdict(self) -> str:
        problem = self.problem
        if not self.feasible:
            more = f", and {counted(len(self.faults) - 1, 'more fault')}" * (len(self.faults) > 1)
            return f"The timetable is INVALID: {self.faults[0].words}{more}."
        students = f"{len(problem.enrolments.students):,} students"
        counts = "; ".join(
            f"{count:,} {'has' if count == 1 else 'have'} {AFFECTED[key]}"
            for key, count in self.affected.items()
        )
        checked = ", ".join(rule for rule, given in self.rules.items() if given)
        unchecked = ", ".join(rule for rule, given in self.rules.items() if not given)
        to_come = " for the days to come" * bool(problem.past)
        sentences = [
            f"The timetable of {counted(len(problem.exams), 'exam')} is valid.",
            counts and f"Of {students}, {counts}.",
            problem.earlier
            and f"It moves {counted(len(self.moved), 'exam')}, and "
            f"{counted(self.students_to_tell, 'student')} must be told of a change.",
            f"Its {problem.objective} cost is {round(self.cost, 4):,}, from {self.total:,} points "
            f"over {students}.",
            f"Checked: {checked}.",
            unchecked and f"Not given{to_come}, so not checked: {unchecked}.",
        ]
        return " ".join(str(sentence) for sentence in sentences if sentence)

    def summary(self) -> dict[str, Any]:
        replan = {"moved": len(self.moved), "students_to_tell": self.students_to_tell}
        return {
            "feasible": self.feasible,
            **({"students_affected": self.affected} if self.affected else {}),
            "checked": [rule for rule, given in self.rules.items() if given],
            "cost": self.cost,
            "objective": self.problem.objective,
            "total": self.total,
            **({"costs": dict(self.costs)} if len(self.costs) > 1 else {}),
            **({"fitness": -1 / (1 + self.cost)} if self.problem.objective == "seats" else {}),
            "clashes": self.clashes,
            "missing_seats": self.missing_seats,
            **(replan if self.problem.earlier else {}),
            "faults": [fault.words for fault in self.faults[:FAULTS_SHOWN]],
        }
