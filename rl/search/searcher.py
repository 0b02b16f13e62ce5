"""Drive one chain of search, from its first solution to the end of its budget."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from data.errors import one_of
from rl.search.accept import Acceptance, Scale, compiled_acceptance
from rl.search.accept.rule import Accept
from rl.search.chain import STATUS, Chain, advance
from rl.search.control import Adjustment, Controller, MoveStatistics
from rl.search.method import HyperHeuristic
from rl.search.select import SELECTIONS
from rl.search.select.rule import Select, compiled_selection
from rl.search.stop import WORK_PER_S, Budget, BudgetClock
from sim.search import SearchProblem, cost, random_state, violations

# The steps in one call of the compiled loop. Python checks the budget only between calls.
MAX_STEPS_PER_CALL = 50_000  # a few milliseconds
MIN_STEPS_PER_CALL = 300  # these take about as long as the call itself
STEPS_IN_FIRST_CALL = 2000  # enough to estimate the work of a step

WORK_PER_REPAIR_STEP = 5
FIRST_REPAIR_STEPS = 200_000
MAX_REPAIR_STEPS = 50_000_000
REPAIR_GROWTH = 1.3  # from one attempt's steps to the next's


class Rank(NamedTuple):
    """How good a solution is. Lower is better, so any valid solution beats any invalid one."""

    invalid: bool
    cost: float


class RankedSolution(NamedTuple):
    solution: np.ndarray
    rank: Rank


class Searcher:
    """One chain, with its state, its budget and its statistics.

    The acceptance rule and the controller are passed apart from `method`, because they may come
    from files that a remote worker does not have. Without a `controller`, the method's is read.
    """

    chain: Chain
    _segment_end: float  # the progress at which the controller is next asked

    def __init__(
        self,
        problem: SearchProblem[Any],
        method: HyperHeuristic,
        acceptance: Acceptance,
        budget: Budget,
        seed: int,
        controller: Controller | None = None,
    ) -> None:
        self.problem = problem
        self.shares = method.moves or problem.shares
        self._selection = SELECTIONS[method.selection]
        self._acceptance = acceptance
        self._select, self._accept = self._rules()
        self.statistics = MoveStatistics(problem, self.shares, budget)
        self._controller = controller or method.controller()
        self._choose_adjustment = self._controller.start() if self._controller else None

        at_random = method.start == "random"
        self._uses_repair = problem.HAS_REPAIR and not at_random
        self._repair_steps = FIRST_REPAIR_STEPS
        self.state = problem.start(random_state(seed), at_random)
        self.clock = BudgetClock(budget)
        self._start_chain()

        # Calls of no steps compile the kernels. The clock then restarts, so that this is free.
        problem.repair(self.state, 0)
        self._advance(0, 0.0, 0.0)
        self.clock = BudgetClock(budget)

    @property
    def rank(self) -> Rank:
        """The rank of the best solution so far."""
        status = self.chain.status
        return Rank(bool(status["best_violations"][0]), float(status["best_cost"][0]))

    @property
    def cost(self) -> float:
        """The cost of the current solution, which may be worse than the best."""
        return float(cost.call(self.state))

    @property
    def is_done(self) -> bool:
        """Whether there is no point in going on, as when no solution can be better."""
        return self.rank <= Rank(invalid=False, cost=self.problem.lower_bound)

    def run_until(self, progress: float, stopped: Callable[[], bool] = lambda: False) -> None:
        """Search until that share of the budget is spent, the search is done, or `stopped()`."""
        while self.clock.progress < progress and not (self.is_done or stopped()):
            if self.rank.invalid and self._uses_repair:
                self._repair()
            else:
                segment_end = self._consult_controller()
                self._search(min(progress, segment_end))

    def begin_segment(self, adjustment: Adjustment) -> None:
        """Use this mix of moves and this temperature from now on."""
        self.chain = self.chain._replace(selection_memory=self._selection.memory(adjustment.shares))
        self._scale_temperature(adjustment.temperature_factor)
        self.statistics.decay()

    def quench(self, steps: int) -> None:
        """Search briefly at the last temperature, to finish a chain that was stopped while hot."""
        self._scale_temperature(1.0)
        self._advance(steps, 1.0, 0.0)

    def current(self) -> RankedSolution:
        """A copy of the current solution, for `resume`."""
        return RankedSolution(self.state.solution.copy(), self._current_rank())

    def resume(self, saved: RankedSolution) -> None:
        """Go on from a saved solution, unless that gives up a valid one for an invalid one."""
        if saved.rank.invalid and not violations.call(self.state):
            return
        if not np.array_equal(saved.solution, self.state.solution):
            self.problem.restore(self.state, saved.solution)
        if self.rank.invalid and not violations.call(self.state):
            self._start_chain()

    def _rules(self) -> tuple[Select, Accept]:
        return (
            compiled_selection(self._selection.select),
            compiled_acceptance(self._acceptance.accept),
        )

    def _scale(self) -> Scale:
        problem = self.problem
        return Scale(self.cost, problem.heavy_move, problem.size, self.statistics.expected_steps)

    def _steps_per_call(self) -> tuple[int, int]:
        """The fewest and the most."""
        return MIN_STEPS_PER_CALL, MAX_STEPS_PER_CALL if self.clock.steps else STEPS_IN_FIRST_CALL

    def _current_rank(self) -> Rank:
        return Rank(bool(violations.call(self.state)), self.cost)

    def _consult_controller(self) -> float:
        """Begin a new segment if one is due. Returns the progress at which the segment ends."""
        if self._controller is None or self._choose_adjustment is None:
            return 1.0
        progress = self.clock.progress
        if progress >= self._segment_end:
            segments = self._controller.segments
            self._segment_end = (math.floor(progress * segments + 1e-9) + 1) / segments
            self.begin_segment(self._choose_adjustment(self.statistics, progress))
        return self._segment_end

    def _search(self, end: float) -> None:
        """Make one call of the compiled loop, sized so as not to go far past the progress `end`.

        The loop cannot read a clock, so it is told how much progress a step is expected to make.
        """
        budget = self.clock.budget
        progress = self.clock.progress
        per_step_by_count = 1 / (budget.steps or math.inf)
        per_step_by_work = self.statistics.work_per_step / WORK_PER_S / budget.expected_s
        progress_per_step = max(per_step_by_count, per_step_by_work)

        fewest, most = self._steps_per_call()
        steps = min(most, math.ceil((end - progress) / progress_per_step))
        steps = self.clock.within_budget(max(steps, fewest))
        self._advance(steps, progress, progress_per_step)

    def _scale_temperature(self, factor: float) -> None:
        if self._acceptance.scale_temperature:
            self._acceptance.scale_temperature(self.chain.acceptance_memory, factor)

    def _advance(self, steps: int, progress: float, progress_per_step: float) -> None:
        advance(
            self.state, self.chain, self._select, self._accept, steps, progress, progress_per_step
        )
        self.clock.steps += steps
        self.clock.work += self.statistics.collect(self.chain.uses)

    def _repair(self) -> None:
        """Try once to find a valid solution.

        A repair can stall, so each attempt starts from a new solution and gets more steps.
        """
        self.state = self.problem.start(self.state.random, at_random=False)
        steps = self.problem.repair(self.state, self.clock.within_budget(self._repair_steps))
        self.clock.steps += self.clock.within_budget(steps)
        self.clock.work += steps * WORK_PER_REPAIR_STEP
        self._repair_steps = min(math.ceil(REPAIR_GROWTH * self._repair_steps), MAX_REPAIR_STEPS)
        if self._current_rank() < self.rank:
            self._start_chain()

    def _start_chain(self) -> None:
        """Take the current solution as the best, and reset the rules' memories to suit it."""
        problem = self.problem
        check_name = one_of("move", problem.MOVES)
        self._segment_end = 0.0
        self.chain = Chain(
            moves=np.array([problem.MOVES.index(check_name(move)) for move in self.shares]),
            uses=np.zeros_like(self.statistics.total),
            selection_memory=self._selection.memory(np.array(list(self.shares.values()))),
            acceptance_memory=self._acceptance.memory(self._scale()),
            best=self.state.solution.copy(),
            status=np.array([(violations.call(self.state), self.cost, -1, 0)], STATUS),
        )
