"""The checker's part for rooms, for links between exams, and for students' limits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from data.words import counted
from sim.exams.room_problem import RoomProblem, Seating
from sim.exams.timetable import Fault


def closure_met(problem: RoomProblem, exam: int, period: int, room: int) -> str | None:
    """In words, if the room cannot be had until the exam's last student has finished."""
    its, when = problem.rooms[room], problem.period_name(period)
    if its.is_open(period, problem.minutes_in_room(exam)):
        return None
    if period in its.closed:
        return f"in room {its.name}, which is unavailable in {when}"
    closing = problem.periods[period].start + timedelta(minutes=its.closes_after[period])
    return f"in room {its.name} in {when}, and still running when that closes at {closing:%H:%M}"


class Judge:
    def __init__(
        self,
        problem: RoomProblem,
        periods: Sequence[int],
        seatings: Sequence[Seating],
        sat: set[int],
    ) -> None:
        self.problem, self.periods, self.seatings, self.sat = problem, periods, seatings, sat
        self.exams_in: dict[tuple[int, int], list[int]] = defaultdict(list)  # a period and a room
        for exam, (period, seating) in enumerate(zip(periods, seatings, strict=True)):
            for room in seating:
                self.exams_in[period, room].append(exam)

    def faults(self) -> list[Fault]:
        found = [*self._rooms(), *self._exams(), *self._links(), *self._limits()]
        return [*(f for f in found if not self.sat.issuperset(f.exams)), *self._fixed_rooms()]

    def costs(self) -> dict[str, int]:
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
        return sum(
            limit.points * max(0, sum(self.periods[e] in window for e in exams) - limit.exams)
            for limit in self.problem.limits
            if limit.points
            for window in self.problem.windows(limit)
            for exams in self.problem.enrolments.by_student
            if len(exams) > limit.exams
        )

    def missing_seats(self) -> dict[tuple[int, int], int]:
        over = {
            (period, room): sum(self.seatings[exam][room] for exam in exams)
            - self.problem.rooms[room].seats
            for (period, room), exams in self.exams_in.items()
            if not self.sat.issuperset(exams)
        }
        return {place: seats for place, seats in over.items() if seats > 0}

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
            name, size = problem.exams[exam], problem.enrolments.sizes[exam]
            if problem.rooms and not seating:
                yield Fault([exam], f"{name} has no room")
            elif problem.rooms and (seated := sum(seating.values())) != size:
                yield Fault([exam], f"{name} has {size} students, and its rooms take {seated}")
            if len(seating) > (most := problem.most_rooms.get(exam, 1)):
                yield Fault([exam], f"{name} is in {len(seating)} rooms, and may have {most}")
            length, needed = problem.minutes.get(exam, 0), problem.needed_minutes.get(exam, 0)
            if length <= problem.periods[period].minutes < needed:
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
        problem, enrolments = self.problem, self.problem.enrolments
        day = [problem.periods[period].start.date() for period in self.periods]
        for most, days, _ in (limit for limit in problem.limits if limit.points is None):
            for student, exams in zip(enrolments.students, enrolments.by_student, strict=True):
                in_turn = sorted(exams, key=lambda exam: (day[exam], exam not in self.sat))
                for run in (in_turn[i : i + most + 1] for i in range(len(exams) - most)):
                    if (day[run[-1]] - day[run[0]]).days < days:
                        yield Fault(
                            run,
                            f"student {student} has over {counted(most, 'exam')} "
                            f"in the {counted(days, 'day')} from {day[run[0]]}",
                        )

    def _fixed_rooms(self) -> Iterator[Fault]:
        for exam in sorted(self.sat):
            if set(self.seatings[exam]) != set(self.problem.fixed_rooms[exam]):
                name = self.problem.exams[exam]
                yield Fault([exam], f"{name} was before the replanning date, and has other rooms")
