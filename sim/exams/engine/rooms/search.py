"""The search with rooms, as a problem for `rl.search`."""

from collections.abc import Mapping

import numpy as np

from data.compiled import inner_kernel
from sim import search
from sim.exams.engine.model import heavy_move
from sim.exams.engine.rooms.construction import STEPS_PER_TURN, construct, place_fixed
from sim.exams.engine.rooms.decoding import decode
from sim.exams.engine.rooms.groups import VIOLATION_POINTS
from sim.exams.engine.rooms.model import WHOLE_PERIOD, build_room_model
from sim.exams.engine.rooms.moves import EFFORTS, MOVES, apply_move, propose_move
from sim.exams.engine.rooms.placing import set_solution
from sim.exams.engine.rooms.state import RoomState, empty_room_state
from sim.exams.room_problem import RoomProblem
from sim.search import Effort, SearchProblem

SHARES = {"eject": 50, "kempe": 30, "swap": 14, "periods": 0.2, "best-room": 3, "other-room": 3}
FIRST_TURNS_PER_GROUP = 10


class RoomSearch(SearchProblem[RoomState]):
    MOVES = MOVES
    HAS_REPAIR = True

    def __init__(self, problem: RoomProblem) -> None:
        self.problem = problem
        self.model, self._numbering, self._tallies = build_room_model(problem)
        self._open_minutes = np.full((len(problem.periods), len(problem.rooms)), WHOLE_PERIOD)
        for place, number in enumerate(self._numbering.rooms):
            room = problem.rooms[number]
            for period, minutes in room.closes_after.items():
                self._open_minutes[period, place] = minutes
            self._open_minutes[list(room.closed), place] = 0

    @property
    def shares(self) -> Mapping[str, float]:
        has_choice = len(self.problem.rooms) > 1
        return {move: share for move, share in SHARES.items() if has_choice or "room" not in move}

    @property
    def size(self) -> int:
        return len(self.problem.exams)

    @property
    def heavy_move(self) -> float:
        return heavy_move(self.model.periods)

    def effort(self, move: str) -> Effort:
        """The figures were fitted to timings on generated universities."""
        if move != "periods":
            return EFFORTS[move]
        exams = self.size / len(self.problem.periods)
        return Effort(33 * exams, 30 * exams, 300 * exams)

    def start(self, random: np.ndarray, at_random: bool) -> RoomState:
        """`at_random` is ignored, because no move could mend a rule that a random start breaks."""
        state = empty_room_state(self.model, self._open_minutes, self._tallies, random)
        place_fixed(state)
        construct(state, FIRST_TURNS_PER_GROUP * len(self.model.groups) * STEPS_PER_TURN)
        return state

    def restore(self, state: RoomState, solution: np.ndarray) -> None:
        set_solution(state, solution)

    def repair(self, state: RoomState, steps: int) -> int:
        taken = construct(state, steps)
        if state.totals["unplaced"][0]:
            # A failure is charged in full, or a budget of steps might never run out.
            return max(taken, steps)
        return taken

    def timetable(self, solution: np.ndarray) -> tuple[list[int], list[dict[int, int]]]:
        """Each exam's period, and each cohort's students in each of its rooms."""
        return decode(self.problem, self.model, self._numbering, solution)


search.propose.register(RoomState)(propose_move)


@search.apply.register(RoomState)
@inner_kernel
def _apply(state: RoomState) -> None:
    apply_move(state)


@search.cost.register(RoomState)
@inner_kernel
def _cost(state: RoomState) -> float:
    totals = state.totals[0]
    points = state.periods.totals[0].points + totals.points
    return points + float(VIOLATION_POINTS) * totals.unplaced


@search.violations.register(RoomState)
@inner_kernel
def _violations(state: RoomState) -> int:
    return state.totals[0].unplaced
