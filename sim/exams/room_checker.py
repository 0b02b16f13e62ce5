"""The checker's part for rooms, for links between exams, and for students' limits."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from data.words import counted
from sim.exams.room_problem import RoomProblem, Seating
from sim.exams.timetable import Fault


def closure_met(problem: RoomProblem, cohort: int, period: int, room_number: int) -> str | None:
    """If the room closes before the cohort's last student finishes, words to follow "EXAM is"."""
    room = problem.rooms[room_number]
    if room.is_open(period, problem.minutes_in_room(cohort)):
        return None
    when = problem.period_name(period)
    if period in room.closed:
        return f"in room {room.name}, which is unavailable in {when}"
    closing = problem.periods[period].start + timedelta(minutes=room.closes_after[period])
    return f"in room {room.name} in {when}, and still running when that closes at {closing:%H:%M}"


class RoomChecker:
    """Checks one timetable. `sat` has the exams that a replan can no longer change."""

    def __init__(
        self,
        problem: RoomProblem,
        periods: Sequence[int],
        seatings: Sequence[Seating],
        sat: set[int],
    ) -> None:
        self.problem = problem
        self.periods = periods
        self.seatings = seatings
        self.sat = sat
        # These two are by period and room.
        self.cohorts_in: dict[tuple[int, int], list[int]] = defaultdict(list)
        self.students_in: Counter[tuple[int, int]] = Counter()
        for number, (cohort, seating) in enumerate(zip(problem.cohorts, seatings, strict=True)):
            for room, students in seating.items():
                self.cohorts_in[periods[cohort.exam], room].append(number)
                self.students_in[periods[cohort.exam], room] += students

    def faults(self) -> list[Fault]:
        found = [*self._rooms(), *self._cohorts(), *self._lengths(), *self._invigilation()]
        found += [*self._links(), *self._limits()]
        avoidable = [fault for fault in found if not self.sat.issuperset(fault.exams)]
        return [*avoidable, *self._fixed_rooms()]

    def costs(self) -> dict[str, int]:
        """The points for all but spacing and limits, by kind. Kinds with none are left out."""
        problem = self.problem
        sharers = [[problem.cohorts[each] for each in room] for room in self.cohorts_in.values()]
        lengths = ({problem.minutes.get(each.exam) for each in room} for room in sharers)
        separate_rooms = sum(any(each.is_separate for each in room) for room in sharers)
        late = sum(self.periods[exam] in problem.late for exam in problem.large)
        costs = {
            "periods": sum(problem.period_points.get(period, 0) for period in self.periods),
            "rooms": sum(problem.rooms[room].points for each in self.seatings for room in each),
            "mixed_lengths": problem.mixed_points * sum(len(each) - 1 for each in lengths),
            "large_exams_late": problem.late_points * late,
            "splits": problem.split_points * sum(len(each) - 1 for each in self.seatings if each),
            "separate_rooms": problem.separate_points * separate_rooms,
        }
        return {name: points for name, points in costs.items() if points}

    def limit_points(self) -> int:
        """The points for students' exams beyond the soft limits."""
        points = 0
        for limit in self.problem.limits:
            if not limit.points:
                continue
            busy = [each for each in self.problem.enrolments.by_student if len(each) > limit.exams]
            for window in self.problem.windows(limit):
                for exams in busy:
                    load = sum(self.periods[exam] in window for exam in exams)
                    points += limit.points * max(0, load - limit.exams)
        return points

    def missing_seats(self) -> dict[tuple[int, int], int]:
        """By period and room, where there are any."""
        missing = {}
        for (period, room), students in self.students_in.items():
            seats = self.problem.rooms[room].seats
            if students > seats and not self.sat.issuperset(self._exams_in(period, room)):
                missing[period, room] = students - seats
        return missing

    def invigilators(self) -> dict[int, int]:
        """How many each period needs, if it needs any and they are counted."""
        needed: Counter[int] = Counter()
        if students_each := self.problem.students_per_invigilator:
            for (period, _), students in self.students_in.items():
                needed[period] += math.ceil(students / students_each)
        return dict(+needed)

    def _exams_in(self, period: int, room: int) -> list[int]:
        cohorts = self.cohorts_in[period, room]
        return list(dict.fromkeys(self.problem.cohorts[each].exam for each in cohorts))

    def _rooms(self) -> Iterator[Fault]:
        problem, missing = self.problem, self.missing_seats()
        for (period, room), cohorts in self.cohorts_in.items():
            name, when = problem.rooms[room].name, problem.period_name(period)
            exams = self._exams_in(period, room)
            if (period, room) in missing:
                yield Fault(
                    exams, f"room {name} lacks {counted(missing[period, room], 'seat')} in {when}"
                )
            if len({problem.cohorts[each].is_separate for each in cohorts}) > 1:
                who = "students who need a separate room, and others"
                yield Fault(exams, f"room {name} in {when} holds both {who}")
            for cohort in cohorts:
                exam, who = problem.cohorts[cohort].exam, problem.cohort_name(cohort)
                if closure := closure_met(problem, cohort, period, room):
                    yield Fault([exam], f"{who} is {closure}")
                if exam in problem.alone and len(exams) > 1:
                    yield Fault(exams, f"{who} needs a room alone, and shares room {name}")

    def _cohorts(self) -> Iterator[Fault]:
        problem = self.problem
        for number, cohort in enumerate(problem.cohorts if problem.rooms else ()):
            for rule in self._broken_room_rules(number):
                yield Fault([cohort.exam], f"{problem.cohort_name(number)} {rule}")

    def _broken_room_rules(self, cohort: int) -> Iterator[str]:
        """The rules on its own rooms that a cohort breaks, as words to follow its name."""
        problem, seating = self.problem, self.seatings[cohort]
        students = problem.cohorts[cohort].students
        seated = sum(seating.values())
        if not seating:
            yield "has no room"
        elif seated != len(students):
            yield f"has {counted(len(students), 'student')}, and its rooms take {seated}"
        most_rooms = problem.most_rooms.get(cohort, 1)
        if len(seating) > most_rooms:
            yield f"is in {len(seating)} rooms, and may have {most_rooms}"
        rooms = {number: problem.rooms[number] for number in seating}
        buildings = sorted({room.building or f"room {room.name}" for room in rooms.values()})
        if cohort in problem.in_one_building and len(buildings) > 1:
            yield f"is split between buildings: {', '.join(buildings)}"
        for number, room in rooms.items():
            if number not in problem.room_pins.get(cohort, seating):
                yield f"is pinned elsewhere than room {room.name}"
            for student in sorted(problem.kinds_needed.keys() & students):
                for kind in sorted(problem.kinds_needed[student] - room.kinds):
                    who = f"student {problem.enrolments.students[student]}"
                    yield f"is in room {room.name}, and {who} needs a room of the kind {kind!r}"

    def _lengths(self) -> Iterator[Fault]:
        """An exam that is too long even without extra time is reported by `check`."""
        problem = self.problem
        for exam, period in enumerate(self.periods):
            available = problem.periods[period].minutes
            if problem.minutes.get(exam, 0) <= available < problem.needed_minutes.get(exam, 0):
                name, when = problem.exams[exam], problem.period_name(period)
                yield Fault([exam], f"{name}, with extra time, is too long for {when}")

    def _invigilation(self) -> Iterator[Fault]:
        most = self.problem.most_invigilators
        for period, needed in self.invigilators().items():
            if most and needed > most:
                exams = [exam for exam, own in enumerate(self.periods) if own == period]
                when = self.problem.period_name(period)
                yield Fault(exams, f"{when} needs {needed} invigilators, and may have {most}")

    def _links(self) -> Iterator[Fault]:
        problem, names = self.problem, self.problem.exams
        start = [problem.periods[period].start for period in self.periods]
        for a, b in dict.fromkeys(problem.together):
            if start[a] != start[b]:
                yield Fault((a, b), f"{names[a]} and {names[b]} are not together")
        for a, b in dict.fromkeys(problem.apart):
            if start[a] == start[b]:
                yield Fault((a, b), f"{names[a]} and {names[b]} are not apart")
        for a, b in dict.fromkeys(problem.in_order):
            if start[a] >= start[b]:
                yield Fault((a, b), f"{names[a]} is not before {names[b]}")

    def _limits(self) -> Iterator[Fault]:
        """Each run of a student's exams that is one over a hard limit, and within its days."""
        enrolments = self.problem.enrolments
        day = [self.problem.periods[period].start.date() for period in self.periods]
        for limit in self.problem.hard_limits:
            for student, exams in zip(enrolments.students, enrolments.by_student, strict=True):
                in_order = sorted(exams, key=lambda exam: (day[exam], exam not in self.sat))
                for first in range(len(exams) - limit.exams):
                    run = in_order[first : first + limit.exams + 1]
                    if (day[run[-1]] - day[run[0]]).days < limit.days:
                        yield Fault(
                            run,
                            f"student {student} has over {counted(limit.exams, 'exam')} "
                            f"in the {counted(limit.days, 'day')} from {day[run[0]]}",
                        )

    def _fixed_rooms(self) -> Iterator[Fault]:
        problem = self.problem
        for exam in sorted(self.sat):
            cohorts = problem.cohorts_of[exam]
            if any(set(self.seatings[c]) != set(problem.rooms_when_sat(c)) for c in cohorts):
                name = problem.exams[exam]
                yield Fault([exam], f"{name} was before the replanning date, and has other rooms")
