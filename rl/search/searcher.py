"""One chain of search, from its first solution to the end of its budget."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from data.errors import one_of
from rl.search.accept import Acceptance, Scale, compiled_acceptance
from rl.search.chain import TALLY, Chain, advance
from rl.search.control import Controller, Ledger, Setting
from rl.search.method import Method
from rl.search.select import SELECTIONS
from rl.search.select.rule import compiled_selection
from rl.search.stop import WORK_PER_S, Budget, Clock
from sim.search import SearchProblem, cost, random_state, violations

STEPS_PER_CALL = 50_000  # a few milliseconds
FIRST_STEPS = 2000  # which show how much work a step takes
FEWEST_STEPS = 300  # take about as long as the call itself
WORK_PER_REPAIR_STEP = 5
FIRST_REPAIR_STEPS, MOST_REPAIR_STEPS = 200_000, 50_000_000


class Visited(NamedTuple):
    solution: np.ndarray
    rank: tuple[bool, float]  # as in `Searcher.rank`


class Searcher:
    """A `controller` stands in for the method's own, whose file a worker may lack."""

    chain: Chain
    _stretch_ends: float

    def __init__(
        self,
        problem: SearchProblem[Any],
        method: Method,
        acceptance: Acceptance,
        budget: Budget,
        seed: int,
        controller: Controller | None = None,
    ) -> None:
        self.problem, self.shares = problem, method.moves or problem.shares
        self._selection, self._acceptance = SELECTIONS[method.selection], acceptance
        self._rules = (
            compiled_selection(self._selection.select),
            compiled_acceptance(acceptance.accept),
        )
        self.ledger = Ledger(problem, self.shares, budget)
        self._controller = controller or method.controller()
        self._steer = self._controller.start() if self._controller else None
        at_random = method.start == "random"
        self._repairs, self._repair_steps = problem.HAS_REPAIR and not at_random, FIRST_REPAIR_STEPS
        self.state, self.clock = problem.start(random_state(seed), at_random), Clock(budget)
        self._start_chain()
        problem.repair(self.state, 0)
        self._advance(0, 0.0, 0.0)
        self.clock = Clock(budget)  # compiling is not part of the budget

    @property
    def rank(self) -> tuple[bool, float]:
        """Of the best solution so far: whether it is invalid, and its cost. Lower is better."""
        return bool(self.chain.tally["violations"][0]), float(self.chain.tally["cost"][0])

    @property
    def cost(self) -> float:
        return float(cost.call(self.state))

    def run_until(self, progress: float, stopped: Callable[[], bool] = bool) -> None:
        while self.clock.progress < progress and self.rank != (False, 0) and not stopped():
            if self.rank[0] and self._repairs:
                self._repair()
            else:
                self._search(min(progress, self._steered()))

    def adopt(self, setting: Setting) -> None:
        self.chain = self.chain._replace(selection_memory=self._selection.memory(setting.shares))
        self._warm(setting.warmth)

    def quench(self, steps: int) -> None:
        """A short search as at the very end, for a chain that was stopped while it was hot."""
        self._warm(1.0)
        self._advance(steps, 1.0, 0.0)

    def present(self) -> Visited:
        return Visited(self.state.solution.copy(), (bool(violations.call(self.state)), self.cost))

    def resume(self, visited: Visited) -> None:
        """Go on from there, unless that would give up a valid solution for an invalid one."""
        if visited.rank[0] > bool(violations.call(self.state)):
            return
        if not np.array_equal(visited.solution, self.state.solution):
            self.problem.restore(self.state, visited.solution)
        if self.rank[0] and not violations.call(self.state):
            self._start_chain()

    def _steered(self) -> float:
        """The end of the present stretch, which gets its setting if it has just begun."""
        if not (self._controller and self._steer):
            return 1.0
        if (progress := self.clock.progress) >= self._stretch_ends:
            stretches = self._controller.stretches
            self._stretch_ends = (math.floor(progress * stretches + 1e-9) + 1) / stretches
            self.adopt(self._steer(self.ledger, progress))
            self.ledger.turn_page()
        return self._stretch_ends

    def _search(self, end: float) -> None:
        """One call of the compiled chain. Within it, work stands in for the clock."""
        budget, progress = self.clock.budget, self.clock.progress
        by_work = self.ledger.work_per_step / WORK_PER_S / budget.expected_s
        per_step = max(1 / (budget.steps or math.inf), by_work)
        wanted = (end - progress) / per_step
        steps = min(STEPS_PER_CALL if self.clock.steps else FIRST_STEPS, math.ceil(wanted))
        self._advance(self.clock.at_most(max(steps, FEWEST_STEPS)), progress, per_step)

    def _warm(self, warmth: float) -> None:
        if self._acceptance.warm:
            self._acceptance.warm(self.chain.acceptance_memory, warmth)

    def _advance(self, steps: int, progress: float, progress_per_step: float) -> None:
        advance(self.state, self.chain, *self._rules, steps, progress, progress_per_step)
        self.clock.steps += steps
        self.clock.work += self.ledger.take(self.chain.uses)

    def _repair(self) -> None:
        """Each attempt starts afresh, since a repair can stall, and is longer than the last."""
        self.state = self.problem.start(self.state.random, at_random=False)
        steps = self.problem.repair(self.state, self.clock.at_most(self._repair_steps))
        self.clock.steps += self.clock.at_most(steps)
        self.clock.work += steps * WORK_PER_REPAIR_STEP
        self._repair_steps = min(math.ceil(1.3 * self._repair_steps), MOST_REPAIR_STEPS)
        if (bool(violations.call(self.state)), self.cost) < self.rank:
            self._start_chain()

    def _start_chain(self) -> None:
        problem, known = self.problem, one_of("move", self.problem.MOVES)
        scale = Scale(self.cost, problem.heavy_move, problem.size, self.clock.budget.expected_steps)
        self._stretch_ends = 0.0
        self.chain = Chain(
            moves=np.array([problem.MOVES.index(known(move)) for move in self.shares]),
            uses=np.zeros_like(self.ledger.total),
            selection_memory=self._selection.memory(np.array(list(self.shares.values()))),
            acceptance_memory=self._acceptance.memory(scale),
            best=self.state.solution.copy(),
            tally=np.array([(violations.call(self.state), self.cost, -1, 0)], TALLY),
        )
