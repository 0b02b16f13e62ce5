"""After a replan's search, the rooms that let the most students stay where they were.

The search counts the exams that change rooms, so it cannot tell one displaced student from a
hundred. With the periods settled, each period's rooms are a small integer program.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from scipy.sparse import dok_array

from sim.exams.room_problem import RoomProblem, Seating

SPARE_ROOMS = 15  # the emptiest of a period, which are offered to its displaced students
MOST_NODES, MOST_SECONDS = 200, 10  # for one period; the nodes are meant to run out first

Seatings = Mapping[int, Seating]  # of the exams in one period


def keep_rooms(
    problem: RoomProblem, periods: Sequence[int], seatings: Sequence[Seating]
) -> list[Seating]:
    """Improve the seatings of a valid timetable. A period changes only if more students stay."""
    by_period: dict[int, dict[int, Seating]] = defaultdict(dict)
    for exam, period in enumerate(periods):
        if period not in problem.past:
            by_period[period][exam] = seatings[exam]
    result = dict(enumerate(seatings))
    with suppress(KeyboardInterrupt):  # as in the search, Ctrl-C keeps the best so far
        for period, found in by_period.items():
            result |= _improved(problem, period, found)
    return list(result.values())


def _improved(problem: RoomProblem, period: int, found: Seatings) -> Seatings:
    """Better seatings for one period's exams than the search `found`, or else the same."""
    held = {exam: _held(problem, exam, period) for exam in found}
    if _staying(held, found) == _most_staying(problem, held):
        return found
    best = _best_seatings(problem, period, held, found)
    return best if best and _staying(held, best) > _staying(held, found) else found


def _held(problem: RoomProblem, exam: int, period: int) -> Seating:
    """The exam's students who had a place at this time, in each room that is still open."""
    if problem.earlier.get(exam) != period:
        return {}
    return {
        room: students
        for room, students in problem.earlier_rooms.get(exam, {}).items()
        if problem.rooms[room].is_open(period, problem.minutes_in_room(exam))
    }


def _staying(held: Seatings, seatings: Seatings) -> int:
    """How many students can stay in the rooms that they `held`, under these seatings."""
    return sum(
        min(n, seatings[exam].get(room, 0)) for exam in held for room, n in held[exam].items()
    )


def _most_staying(problem: RoomProblem, held: Seatings) -> int:
    """An upper bound on `_staying`. Most periods reach it, and so need no integer program."""
    sizes = problem.enrolments.sizes
    by_exam = sum(min(sum(rooms.values()), sizes[exam]) for exam, rooms in held.items())
    by_room = sum(min(n, problem.rooms[room].seats) for room, n in _loads(held).items())
    return min(by_exam, by_room)


def _loads(seatings: Seatings) -> dict[int, int]:
    loads: dict[int, int] = defaultdict(int)
    for seating in seatings.values():
        for room, students in seating.items():
            loads[room] += students
    return loads


def _choices(
    problem: RoomProblem, period: int, held: Seatings, found: Seatings
) -> dict[int, list[int]]:
    """The rooms that each exam may take, which are few, to keep the program small.

    A room is contested if it belongs to an exam that is new to the period or has displaced
    students. An exam in such a room is offered all of them and the emptiest others. Any other exam
    keeps to its own rooms.
    """
    own = {exam: {*held[exam], *found[exam]} for exam in found}
    loads = _loads(found)
    usable = [number for number, room in enumerate(problem.rooms) if period not in room.closed]
    usable.sort(key=lambda room: loads.get(room, 0) - problem.rooms[room].seats)
    contested = set()
    for exam, seating in found.items():
        if not held[exam] or any(seating.get(room, 0) < n for room, n in held[exam].items()):
            contested |= own[exam]
    offered = contested.union(usable[:SPARE_ROOMS])
    return {
        exam: [
            room
            for room in sorted(rooms | offered if rooms & contested else rooms)
            if problem.rooms[room].is_open(period, problem.minutes_in_room(exam))
        ]
        for exam, rooms in own.items()
    }


def _best_seatings(
    problem: RoomProblem, period: int, held: Seatings, found: Seatings
) -> Seatings | None:
    """The fewest displaced students, and then the fewest points for rooms, splits and lengths."""
    choices = _choices(problem, period, held, found)
    # One displaced student outweighs all the points that the period's rooms could cost.
    most_points = max(room.points for room in problem.rooms)
    most_points += problem.split_points + problem.mixed_points
    displaced_points = 1 + most_points * sum(problem.most_rooms.get(exam, 1) for exam in found)

    program = _SeatingProgram(problem)
    exams_in = defaultdict(list)
    for exam, rooms in choices.items():
        program.add_exam(exam, rooms, held[exam], displaced_points)
        for room in rooms:
            exams_in[room].append(exam)
    for room, exams in exams_in.items():
        program.add_room(room, exams)
    values = program.minimise()
    if values is None:
        return None
    return {exam: program.seating(exam, rooms, values) for exam, rooms in choices.items()}


class _IntegerProgram:
    """A minimisation over whole numbers from 0 up. A variable is known by its index."""

    def __init__(self) -> None:
        self.highest: list[int] = []
        self.costs: list[int] = []
        self.rows: list[tuple[Mapping[int, int], float, float]] = []

    def variable(self, highest: int, cost: int = 0) -> int:
        self.highest.append(highest)
        self.costs.append(cost)
        return len(self.costs) - 1

    def require(self, terms: Mapping[int, int], low: float = -np.inf, high: float = np.inf) -> None:
        self.rows.append((terms, low, high))

    def minimise(self) -> list[int] | None:
        """The best values found within the limits, if any."""
        from scipy.optimize import Bounds, LinearConstraint, milp

        matrix = dok_array((len(self.rows), len(self.costs)))
        terms, low, high = zip(*self.rows, strict=True)
        for row, its in enumerate(terms):
            for variable, factor in its.items():
                matrix[row, variable] = factor
        found = milp(
            self.costs,
            integrality=np.ones(len(self.costs)),
            bounds=Bounds(0, self.highest),
            constraints=LinearConstraint(matrix.tocsr(), low, high),
            options={"node_limit": MOST_NODES, "time_limit": MOST_SECONDS, "mip_rel_gap": 0},
        )
        return None if found.x is None else np.rint(found.x).astype(int).tolist()


class _SeatingProgram(_IntegerProgram):
    """The rooms of one period. Add every exam before any room."""

    def __init__(self, problem: RoomProblem) -> None:
        super().__init__()
        self.problem = problem
        # The variables, by exam and room: its students there, and whether it has the room at all.
        self.seated: dict[tuple[int, int], int] = {}
        self.uses: dict[tuple[int, int], int] = {}

    def add_exam(self, exam: int, rooms: list[int], held: Seating, displaced_points: int) -> None:
        """Seat all its students in few enough rooms, and pay for each who loses a held place."""
        problem, seated, uses = self.problem, self.seated, self.uses
        size = int(problem.enrolments.sizes[exam])
        for room in rooms:
            most = min(size, problem.rooms[room].seats)
            seated[exam, room] = self.variable(most)
            uses[exam, room] = self.variable(1, problem.rooms[room].points + problem.split_points)
            self.require({seated[exam, room]: 1, uses[exam, room]: -most}, high=0)
        self.require({seated[exam, room]: 1 for room in rooms}, size, size)
        self.require({uses[exam, room]: 1 for room in rooms}, 1, problem.most_rooms.get(exam, 1))
        for room, students in held.items():
            displaced = self.variable(students, displaced_points)
            self.require({seated[exam, room]: 1, displaced: 1}, low=students)

    def add_room(self, room: int, exams: list[int]) -> None:
        """Keep to its seats and to exams that are alone, and pay for each further length."""
        problem, seated, uses = self.problem, self.seated, self.uses
        self.require({seated[exam, room]: 1 for exam in exams}, high=problem.rooms[room].seats)
        for lone in problem.alone.intersection(exams):
            for other in exams:
                if other != lone:
                    self.require({uses[lone, room]: 1, uses[other, room]: 1}, high=1)
        length_of = {exam: problem.minutes.get(exam, 0) for exam in exams}
        has_length = {length: self.variable(1) for length in set(length_of.values())}
        for exam in exams:
            self.require({uses[exam, room]: 1, has_length[length_of[exam]]: -1}, high=0)
        further_lengths = self.variable(len(has_length), problem.mixed_points)
        self.require({**dict.fromkeys(has_length.values(), 1), further_lengths: -1}, high=1)

    def seating(self, exam: int, rooms: list[int], values: list[int]) -> Seating:
        """Read an exam's rooms from a solution. An exam with no students still has a room."""
        students = {room: values[self.seated[exam, room]] for room in rooms}
        if any(students.values()):
            return {room: count for room, count in students.items() if count}
        used = [room for room in rooms if values[self.uses[exam, room]]]
        return {used[0]: 0}
