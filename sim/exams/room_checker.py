"""The checker's part for rooms, for links between exams, and for students' limits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from data.words import counted
from sim.exams.room_problem import RoomProblem, Seating
from sim.exams.timetable import Fault


def closure_met(problem: RoomProblem, exam: int, period: int, room_number: int) -> str | None:
    """If the room closes before the exam's last student finishes, words to follow "EXAM is"."""
    room = problem.rooms[room_number]
    if room.is_open(period, problem.minutes_in_room(exam)):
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
        self.exams_in: dict[tuple[int, int], list[int]] = defaultdict(list)  # by period and room
        for exam, (period, seating) in enumerate(zip(periods, seatings, strict=True)):
            for room in seating:
                self.exams_in[period, room].append(exam)

    def faults(self) -> list[Fault]:
        found = [*self._rooms(), *self._exams(), *self._links(), *self._limits()]
        avoidable = [fault for fault in found if not self.sat.issuperset(fault.exams)]
        return [*avoidable, *self._fixed_rooms()]

    def costs(self) -> dict[str, int]:
        """The points for all but spacing and limits, by kind. Kinds with none are left out."""
        problem = self.problem
        lengths = ({problem.minutes.get(e) for e in exams} for exams in self.exams_in.values())
        late = sum(self.periods[exam] in problem.late for exam in problem.large)
        costs = {
            "periods": sum(problem.period_points.get(period, 0) for period in self.periods),
            "rooms": sum(problem.rooms[room].points for each in self.seatings for room in each),
            "mixed_lengths": problem.mixed_points * sum(len(each) - 1 for each in lengths),
            "large_exams_late": problem.late_points * late,
            "splits": problem.split_points * sum(len(each) - 1 for each in self.seatings if each),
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
        for (period, room), exams in self.exams_in.items():
            students = sum(self.seatings[exam][room] for exam in exams)
            seats = self.problem.rooms[room].seats
            if students > seats and not self.sat.issuperset(exams):
                missing[period, room] = students - seats
        return missing

    def _rooms(self) -> Iterator[Fault]:
        problem, missing = self.problem, self.missing_seats()
        for (period, room), exams in self.exams_in.items():
            name, when = problem.rooms[room].name, problem.period_name(period)
            if (period, room) in missing:
                yield Fault(
                    exams, f"room {name} lacks {counted(missing[period, room], 'seat')} in {when}"
                )
            for exam in exams:
                who = problem.exams[exam]
                if closure := closure_met(problem, exam, period, room):
                    yield Fault([exam], f"{who} is {closure}")
                if exam in problem.alone and len(exams) > 1:
                    yield Fault(exams, f"{who} needs a room alone, and shares room {name}")

    def _exams(self) -> Iterator[Fault]:
        problem = self.problem
        for exam, (period, seating) in enumerate(zip(self.periods, self.seatings, strict=True)):
            name = problem.exams[exam]
            size = problem.enrolments.sizes[exam]
            seated = sum(seating.values())
            if problem.rooms and not seating:
                yield Fault([exam], f"{name} has no room")
            elif problem.rooms and seated != size:
                yield Fault([exam], f"{name} has {size} students, and its rooms take {seated}")
            most_rooms = problem.most_rooms.get(exam, 1)
            if len(seating) > most_rooms:
                yield Fault([exam], f"{name} is in {len(seating)} rooms, and may have {most_rooms}")
            # An exam that is too long even without extra time is reported by `check`.
            available = problem.periods[period].minutes
            if problem.minutes.get(exam, 0) <= available < problem.needed_minutes.get(exam, 0):
                when = problem.period_name(period)
                yield Fault([exam], f"{name}, with extra time, is too long for {when}")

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
        for exam in sorted(self.sat):
            if set(self.seatings[exam]) != set(self.problem.fixed_rooms[exam]):
                name = self.problem.exams[exam]
                yield Fault([exam], f"{name} was before the replanning date, and has other rooms")
