"""One chain of search, from its first timetable to the end of its budget."""

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from rl.exams.budget import Budget, Clock
from rl.exams.method import Method
from rl.exams.parts import Acceptance, Scale, compiled_acceptance, compiled_selection
from rl.exams.selections import SELECTIONS
from sim.exams.chain import TALLY, Chain, advance
from sim.exams.construction import place_at_random, place_by_saturation, repair
from sim.exams.model import Model
from sim.exams.moves import MOVES
from sim.exams.state import UNPLACED, empty_state, set_periods

STEPS_PER_CALL = 50_000  # a few milliseconds
FIRST_REPAIR_STEPS, MOST_REPAIR_STEPS = 200_000, 50_000_000


class Searcher:
    def __init__(
        self, model: Model, method: Method, acceptance: Acceptance, budget: Budget, seed: int
    ) -> None:
        self.model, self._method, self._acceptance = model, method, acceptance
        self._selection = SELECTIONS[method.selection]
        self._rules = (
            compiled_selection(self._selection.select),
            compiled_acceptance(acceptance.accept),
        )
        self.state, self.clock = empty_state(model, seed), Clock(budget)
        self._repair_steps = FIRST_REPAIR_STEPS
        self._construct()
        self._start_chain()
        repair(model, self.state, 0)
        self._advance(0, 0.0, 0.0)
        self.clock = Clock(budget)  # compiling is not part of the budget

    @property
    def rank(self) -> tuple[bool, float]:
        """Of the best timetable so far. Lower is better."""
        return bool(self.chain.tally["violations"][0]), float(self.chain.tally["cost"][0])

    @property
    def cost(self) -> float:
        totals = self.state.totals[0]
        return float(totals["points"]) + float(totals["violations"]) * self.model.violation_points

    def run_until(self, progress: float, stopped: Callable[[], bool] = bool) -> None:
        while self.clock.progress < progress and self.rank != (False, 0) and not stopped():
            if self.rank[0] and self._method.start == "saturation":
                self._repair()
            else:
                wanted = math.ceil(
                    (progress - self.clock.progress) * self.clock.budget.expected_steps
                )
                steps = self.clock.at_most(min(STEPS_PER_CALL, wanted))
                self._advance(steps, self.clock.progress, self.clock.progress_per_step)
                self.clock.steps += steps

    def quench(self, steps: int) -> None:
        """A short search as at the very end, for a chain that was stopped while it was hot."""
        self._advance(steps, 1.0, 0.0)
        self.clock.steps += steps

    def follow(self, leader: Self) -> None:
        set_periods(self.model, self.state, leader.state.period)
        if self.rank[0] and not self.state.totals["violations"][0]:
            self._start_chain()

    def _advance(self, steps: int, progress: float, progress_per_step: float) -> None:
        steps *= len(self.model.seats) > 1
        advance(
            self.model, self.state, self.chain, *self._rules, steps, progress, progress_per_step
        )

    def _construct(self) -> None:
        model, self.state = self.model, empty_state(self.model, self.state.totals["random"][0])
        may_stay = model.allowed[np.arange(len(model.earlier)), model.earlier]
        set_periods(model, self.state, np.where(may_stay, model.earlier, UNPLACED))
        (place_at_random if self._method.start == "random" else place_by_saturation)(
            model, self.state
        )

    def _repair(self) -> None:
        """Each attempt starts afresh, since tabu search can stall, and is longer than the last."""
        self._construct()
        periods, steps = repair(self.model, self.state, self.clock.at_most(self._repair_steps))
        self.clock.steps += self.clock.at_most(steps)
        self._repair_steps = min(math.ceil(1.3 * self._repair_steps), MOST_REPAIR_STEPS)
        set_periods(self.model, self.state, periods)
        if (bool(self.state.totals["violations"][0]), self.cost) < self.rank:
            self._start_chain()

    def _start_chain(self) -> None:
        moves, exams = self._method.moves, len(self.state.period)
        scale = Scale(self.cost, _heavy_move(self.model), exams, self.clock.budget.expected_steps)
        self.chain = Chain(
            moves=np.array([MOVES.index(move) for move in moves]),
            uses=np.zeros((len(moves), 2), np.int64),
            selection_memory=self._selection.memory(np.array(list(moves.values()))),
            acceptance_memory=self._acceptance.memory(scale),
            best=self.state.period.copy(),
            tally=np.array([(self.state.totals["violations"][0], self.cost, -1, 0)], TALLY),
        )


def _heavy_move(model: Model) -> float:
    """The mean points of an exam at the 95th percentile of shared students, placed at random."""
    shared = np.diff(np.append(0, model.shared.cumsum())[model.first_rival])
    points = np.quantile(shared, 0.95) * model.spacing.sum() / len(model.seats) ** 2
    return max(float(points), model.change_points * 0.8)
