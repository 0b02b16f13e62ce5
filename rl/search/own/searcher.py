"""One chain on a user's problem. It measures what a built-in problem declares."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from data import InputError
from rl.search.accept import Acceptance, Scale
from rl.search.accept.annealing import first_temperature
from rl.search.chain import TRIED
from rl.search.control import Controller
from rl.search.method import HyperHeuristic
from rl.search.own import pilot
from rl.search.searcher import MAX_STEPS_PER_CALL, Rank, RankedSolution, Searcher
from rl.search.stop import WORK_PER_S, Budget
from sim.search import OwnSearch

CALL_S = 0.01  # of one call of the inner loop
QUENCH_S = 0.5
STEPS_BETWEEN_CHECKS = 100  # at least, so that checking a slow cost does not slow the search
BLAME_ROUNDS, BLAME_S = 3, 3.0  # to find the move that has spoilt a solution
DEFAULT_HEAT = HyperHeuristic().heat


class OwnSearcher(Searcher, ABC):
    """A failure of the user's code ends the chain, and leaves it with its best sound solution.

    Under a budget of steps the moves' times steer nothing, so that a seed repeats exactly.
    """

    problem: OwnSearch[Any]

    def __init__(
        self,
        problem: OwnSearch[Any],
        method: HyperHeuristic,
        acceptance: Acceptance,
        budget: Budget,
        seed: int,
        controller: Controller | None = None,
    ) -> None:
        self.problem = problem
        self.failure: str | None = None
        self.improvement: float | None = None  # the typical one, once the pilot has ended
        self.is_timed = budget.steps is None
        self._pilot, self._after_pilot = pilot.Pilot(), acceptance
        self._has_given_shares = method.moves is not None
        super().__init__(problem, method, pilot.DESCENT, budget, seed, controller)
        self.start_cost = self.cost
        self._checked = RankedSolution(problem.recosted(self.state.solution), self.rank)
        self._checked_at = 0
        self.seconds_by_move = np.zeros(len(self.shares))
        if self.is_timed:
            self._guarded(self._time_moves)
            self._adopt_times()

    @property
    def is_done(self) -> bool:
        return self.failure is not None or super().is_done

    def run_until(self, progress: float, stopped: Callable[[], bool] = lambda: False) -> None:
        self._guarded(lambda: Searcher.run_until(self, progress, stopped))
        if self.clock.steps >= self._checked_at + STEPS_BETWEEN_CHECKS:
            self._guarded(self._check_costs)

    def resume(self, saved: RankedSolution) -> None:
        self._guarded(lambda: Searcher.resume(self, saved))

    def quench(self, steps: int) -> None:
        end_s = time.monotonic() + QUENCH_S
        while steps > 0 and time.monotonic() < end_s and not self.is_done:
            some = min(steps, self._steps_per_call()[1])
            self._guarded(lambda: Searcher.quench(self, some))  # noqa: B023
            steps -= some

    def temperatures(self, heat: float) -> tuple[float, float] | None:
        """Annealing's first and last, or None if the pilot has not ended."""
        if self.improvement is None:
            return None
        scale = self._scale()
        return first_temperature(heat, scale), scale.last_temperature

    def best(self) -> tuple[Any, float]:
        """The best solution in the user's form, and its cost by the user's own function."""
        self._guarded(self._check_costs)
        return self.problem.unpacked(self._checked.solution), self._checked.rank.cost

    @abstractmethod
    def _time_moves(self) -> None:
        """Make a few steps with each move alone, and record their times in the statistics."""

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except InputError as error:
            self.failure = self.failure or str(error)

    def _check_costs(self) -> None:
        """Confirm the remembered costs, and keep a copy of the best that no move can reach."""
        self._checked_at = self.clock.steps
        if self.rank < self._checked.rank:
            cost = self._confirmed(self.chain.best, self.rank.cost)
            self._checked = RankedSolution(
                self.problem.recosted(self.chain.best), Rank(False, cost)
            )
        if not self.failure:
            self._confirmed(self.state.solution, self.cost)

    def _confirmed(self, solution: np.ndarray, remembered: float) -> float:
        """The true cost. If it is not the remembered one, look for the move that is at fault."""
        problem = self.problem
        cost = problem.cost_of(problem.unpacked(solution))
        if problem.same_cost(cost, remembered, abs(self.start_cost)):
            return cost
        if self.failure:
            raise InputError(self.failure)
        state, end_s = problem.new_state(self.clock.steps), time.monotonic() + BLAME_S
        while time.monotonic() < end_s:
            for nearby in (self._checked.solution, solution):
                problem.restore(state, problem.recosted(nearby))
                problem.check_moves(state, BLAME_ROUNDS, BLAME_S)
        raise problem.fault(
            f"a solution was found at a cost of {remembered:.10g}, and now costs {cost:.10g}. Now "
            "and then, a move alters its argument or gives a wrong change in cost"
        )

    def _scale(self) -> Scale:
        if self.improvement is None:
            return super()._scale()
        least_cost = self.problem.lower_bound
        if math.isinf(least_cost):
            least_cost = self.rank.cost - abs(self.rank.cost)
        return Scale(
            self.start_cost,
            self.statistics.heavy_move,
            self.problem.size,
            self.statistics.expected_steps,
            pilot.LAST_TEMPERATURE * self.improvement,
            least_cost,
        )

    def _steps_per_call(self) -> tuple[int, int]:
        call_s = min(CALL_S, self.clock.budget.expected_s / 200)
        steps = int(call_s * WORK_PER_S / self.statistics.work_per_step)
        return 1, max(1, min(steps, MAX_STEPS_PER_CALL))

    def _consult_controller(self) -> float:
        if self.improvement is None:
            memory = self.chain.acceptance_memory
            self.improvement = self._pilot.typical_improvement(memory, self.clock.progress)
            if self.improvement is None:
                return self._pilot.next_look
            self._end_pilot(self.improvement)
        return super()._consult_controller()

    def _end_pilot(self, improvement: float) -> None:
        self.statistics.heavy_move = self._pilot.first_temperature(improvement) / DEFAULT_HEAT
        if self.is_timed:
            self._adopt_times()
        self._acceptance = self._after_pilot
        self._select, self._accept = self._rules()
        self.chain = self.chain._replace(acceptance_memory=self._acceptance.memory(self._scale()))

    def _adopt_times(self) -> None:
        """Unless the method has its own shares, give each move an equal share of the time."""
        statistics, budget = self.statistics, self.clock.budget
        work = statistics.efforts[:, TRIED]
        if not self._has_given_shares:
            statistics.fixed_shares = 1 / work / (1 / work).sum()
            memory = self._selection.memory(statistics.fixed_shares)
            self.chain = self.chain._replace(selection_memory=memory)
        statistics.work_per_step = float(statistics.fixed_shares @ work)
        statistics.expected_steps = budget.expected_s * WORK_PER_S / statistics.work_per_step
