"""One period's rooms as an integer program, which keeps every hard rule on rooms."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.sparse import dok_array

from sim.exams.room_problem import RoomProblem, Seating

MOST_NODES, MOST_SECONDS = 200, 10  # for one period; the nodes are meant to run out first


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


class SeatingProgram(_IntegerProgram):
    """Add every cohort, then every room, and last the limit on invigilators."""

    def __init__(self, problem: RoomProblem) -> None:
        super().__init__()
        self.problem = problem
        # The variables, by cohort and room: its students there, and whether it has the room at all.
        self.seated: dict[tuple[int, int], int] = {}
        self.uses: dict[tuple[int, int], int] = {}

    def add_cohort(
        self, cohort: int, rooms: list[int], held: Seating, displaced_points: int
    ) -> None:
        """Seat all its students in few enough rooms, and pay for each who loses a held place."""
        problem, seated, uses = self.problem, self.seated, self.uses
        size = len(problem.cohorts[cohort].students)
        for room in rooms:
            most = min(size, problem.rooms[room].seats)
            seated[cohort, room] = self.variable(most)
            uses[cohort, room] = self.variable(1, problem.rooms[room].points + problem.split_points)
            self.require({seated[cohort, room]: 1, uses[cohort, room]: -most}, high=0)
        self.require({seated[cohort, room]: 1 for room in rooms}, size, size)
        self.require(
            {uses[cohort, room]: 1 for room in rooms}, 1, problem.most_rooms.get(cohort, 1)
        )
        for room, students in held.items():
            displaced = self.variable(students, displaced_points)
            self.require({seated[cohort, room]: 1, displaced: 1}, low=students)
        if cohort in problem.in_one_building:
            buildings = {uses[cohort, room]: problem.building_numbers[room] for room in rooms}
            self.require(dict.fromkeys(self._indicators(buildings).values(), 1), high=1)

    def add_room(self, room: int, cohorts: list[int]) -> None:
        """Keep to its seats and to who may share it, and pay for each further length."""
        problem, seated, uses = self.problem, self.seated, self.uses
        self.require({seated[each, room]: 1 for each in cohorts}, high=problem.rooms[room].seats)
        users = {uses[each, room]: problem.cohorts[each] for each in cohorts}
        for lone in (use for use, cohort in users.items() if cohort.exam in problem.alone):
            for other in users:
                if other != lone:
                    self.require({lone: 1, other: 1}, high=1)
        if any(cohort.is_separate for cohort in users.values()):
            holds = self._indicators({use: cohort.is_separate for use, cohort in users.items()})
            self.costs[holds[True]] = problem.separate_points
            self.require(dict.fromkeys(holds.values(), 1), high=1)
        lengths = {use: problem.minutes.get(cohort.exam, 0) for use, cohort in users.items()}
        has_length = self._indicators(lengths)
        further_lengths = self.variable(len(has_length), problem.mixed_points)
        self.require({**dict.fromkeys(has_length.values(), 1), further_lengths: -1}, high=1)

    def limit_invigilators(self) -> None:
        most, students_each = self.problem.most_invigilators, self.problem.students_per_invigilator
        if not (most and students_each):
            return
        students_in: dict[int, dict[int, int]] = defaultdict(dict)
        for (_, room), students in self.seated.items():
            students_in[room][students] = 1
        invigilators = {room: self.variable(most) for room in students_in}
        for room, terms in students_in.items():
            self.require({**terms, invigilators[room]: -students_each}, high=0)
        self.require(dict.fromkeys(invigilators.values(), 1), high=most)

    def seating(self, cohort: int, rooms: list[int], values: list[int]) -> Seating:
        """Read a cohort's rooms from a solution. An exam with no students still has a room."""
        students = {room: values[self.seated[cohort, room]] for room in rooms}
        if any(students.values()):
            return {room: count for room, count in students.items() if count}
        used = [room for room in rooms if values[self.uses[cohort, room]]]
        return {used[0]: 0}

    def _indicators(self, classes: Mapping[int, float]) -> dict[float, int]:
        """For each class of these variables, a new one that is 1 if any in the class is."""
        indicators = {each: self.variable(1) for each in set(classes.values())}
        for variable, each in classes.items():
            self.require({variable: 1, indicators[each]: -1}, high=0)
        return indicators
