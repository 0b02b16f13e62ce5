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
from sim.exams.room_problem import RoomProblem, Seating, with_extra_time

FAULTS_SHOWN = 20
# What `Timetable.affected` counts, with the words that follow "N students have".
AFFECTED = {
    "three_in_a_day": "three or more exams in a day",
    "two_in_a_day": "two exams in a day",
    "days_running": "exams on two days running",
    "moved": "an exam at a new time",
    "room_changed": "an exam in another room, at the same time",
    "seat_changed": "another seat in the same room",
}


class Fault(NamedTuple):
    """A hard rule that a timetable breaks, and the exams that have a part in it."""

    exams: Sequence[int]
    message: str


@dataclass(frozen=True)
class Timetable:
    """Each exam's period and rooms, with what the checker found. Only `check` makes one."""

    problem: ExamProblem
    periods: Sequence[int]  # of each exam
    seatings: Sequence[Seating]  # of each cohort; empty where the problem has no rooms
    student_points: Sequence[int]  # each student's, for spacing
    costs: Mapping[str, int]  # points, by what they are for
    limit_points: int  # for soft limits; they outrank `costs`, and so are kept out of `cost`
    invigilators: Mapping[int, int]  # by period, for those that need any
    clashes: int  # pairs of exams at once, summed over the students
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
        """The exams that have another period than in the earlier timetable."""
        return [exam for exam, was in self.problem.earlier.items() if self.periods[exam] != was]

    @property
    def room_changed(self) -> list[int]:
        """The exams that have kept their period, and not the rooms of their first cohort."""
        problem = self.problem
        if not isinstance(problem, RoomProblem):
            return []
        was = {
            exam: {problem.rooms[room].name for room in seating}
            for exam, seating in problem.earlier_rooms.items()
            if exam < len(problem.exams)
        }
        # The published names also cover the rooms that are no longer in the problem.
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

    @cached_property
    def starts(self) -> list[datetime]:
        """When each exam starts."""
        return [self.problem.periods[period].start for period in self.periods]

    def end_of(self, exam: int, extra_time: float = 0) -> datetime:
        """When the exam ends. One of unknown length lasts for its whole period."""
        period = self.problem.periods[self.periods[exam]]
        minutes = self.problem.minutes.get(exam, period.minutes)
        return period.start + timedelta(minutes=with_extra_time(minutes, extra_time))

    @cached_property
    def seats(self) -> list[Seat]:
        """Each student's seat in each exam, except for those who enrolled after it was sat."""
        problem, published = self.problem, self.problem.published
        extra = problem.extra_time if isinstance(problem, RoomProblem) else {}
        layouts = {
            cohort: Layout(problem.period_name(period), self.rooms_of(cohort))
            for exam, period in enumerate(self.periods)
            for cohort in self.cohorts_of(exam)
        }
        end_of = cache(self.end_of)
        seats = []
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

    def cohorts_of(self, exam: int) -> list[int]:
        return self.problem.cohorts_of[exam] if isinstance(self.problem, RoomProblem) else [exam]

    def rooms_of(self, cohort: int) -> dict[str, int]:
        """The cohort's students in each room, by name, in the order of the rooms' table.

        An exam's number gives its first cohort, whose rooms are the ones that are made public.
        """
        rooms = self.problem.rooms if isinstance(self.problem, RoomProblem) else ()
        return {rooms[room].name: int(n) for room, n in sorted(self.seatings[cohort].items())}

    @cached_property
    def affected(self) -> dict[str, int]:
        """How many students have each of the things in `AFFECTED` that applies to this problem."""
        problem = self.problem
        found: dict[str, int] = {}
        if problem.has_dates:
            day = [start.toordinal() for start in self.starts]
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
        """For each kind of rule, whether the problem has any, and so whether it was checked.

        The usual kinds are always listed, so that a user sees which were not given. The rarer are
        listed only if they were.
        """
        problem = self.problem
        usual = {
            "clashes": True,
            "seats": any(self.seatings) or any(p.seats < math.inf for p in problem.periods),
            "durations": bool(problem.minutes),
            "pins": any(not periods <= problem.past for periods in problem.pinned.values()),
            "forbidden periods": any(each - problem.past for each in problem.forbidden.values()),
        }
        rarer = {"the replanning date": bool(problem.past)}
        if isinstance(problem, RoomProblem):
            usual["pins"] |= bool(problem.room_pins)
            rarer |= {
                "unavailable rooms": problem.has_closures,
                "exams alone": bool(problem.alone),
                "splits": bool(problem.most_rooms),
                "pinned rooms": bool(problem.room_pins),
                "buildings": bool(problem.in_one_building),
                "separate rooms": any(cohort.is_separate for cohort in problem.cohorts),
                "students' kinds of room": bool(problem.kinds_needed),
                "invigilators": bool(problem.most_invigilators),
                "together": bool(problem.together),
                "apart": bool(problem.apart),
                "order": bool(problem.in_order),
                "extra time": bool(problem.extra_time),
                "limits": bool(problem.hard_limits),
            }
        return usual | {rule: True for rule, is_given in rarer.items() if is_given}

    def verdict(self) -> str:
        """A few sentences for the user: the first fault, or what the timetable is like."""
        problem = self.problem
        if not self.feasible:
            faults = self.faults[0].message
            if len(self.faults) > 1:
                faults += f", and {counted(len(self.faults) - 1, 'more fault')}"
            return f"The timetable is INVALID: {faults}."

        students = f"{len(problem.enrolments.students):,} students"
        sentences = [f"The timetable of {counted(len(problem.exams), 'exam')} is valid."]
        if self.affected:
            counts = "; ".join(
                f"{count:,} {'has' if count == 1 else 'have'} {AFFECTED[key]}"
                for key, count in self.affected.items()
            )
            sentences.append(f"Of {students}, {counts}.")
        if problem.earlier:
            sentences.append(
                f"It moves {counted(len(self.moved), 'exam')}, and "
                f"{counted(self.students_to_tell, 'student')} must be told of a change."
            )
        if to_come := [n for period, n in self.invigilators.items() if period not in problem.past]:
            which = "period to come" if problem.past else "period"
            sentences.append(f"The busiest {which} needs {counted(max(to_come), 'invigilator')}.")
        sentences.append(
            f"Its {problem.objective} cost is {round(self.cost, 4):,}, from {self.total:,} points "
            f"over {students}."
        )
        checked = [rule for rule, is_given in self.rules.items() if is_given]
        unchecked = [rule for rule, is_given in self.rules.items() if not is_given]
        sentences.append(f"Checked: {', '.join(checked)}.")
        if unchecked:
            not_given = "Not given for the days to come" if problem.past else "Not given"
            sentences.append(f"{not_given}, so not checked: {', '.join(unchecked)}.")
        return " ".join(sentences)

    def summary(self) -> dict[str, Any]:
        """The figures that a command prints as JSON."""
        summary: dict[str, Any] = {"feasible": self.feasible}
        if self.affected:
            summary["students_affected"] = self.affected
        summary["checked"] = [rule for rule, is_given in self.rules.items() if is_given]
        summary["cost"] = self.cost
        summary["objective"] = self.problem.objective
        summary["total"] = self.total
        if len(self.costs) > 1:
            summary["costs"] = dict(self.costs)
        if self.problem.objective == "seats":
            summary["fitness"] = -1 / (1 + self.cost)  # the measure that the exam paper reports
        if self.invigilators:
            in_turn = sorted(self.invigilators, key=lambda p: self.problem.periods[p].start)
            summary["invigilators"] = {
                self.problem.period_name(period): self.invigilators[period] for period in in_turn
            }
        summary["clashes"] = self.clashes
        summary["missing_seats"] = self.missing_seats
        if self.problem.earlier:
            summary["moved"] = len(self.moved)
            summary["students_to_tell"] = self.students_to_tell
        summary["faults"] = [fault.message for fault in self.faults[:FAULTS_SHOWN]]
        return summary
