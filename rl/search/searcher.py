"""One chain of search, from its first solution to the end of its budget."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from data.errors import one_of
from rl.search.accept import Acceptance, Scale, compiled_acceptance
from rl.search.chain import TALLY, Chain, advance
from rl.search.method import Method
from rl.search.select import SELECTIONS
from rl.search.select.rule import compiled_selection
from rl.search.stop import Budget, Clock
from sim.search import SearchProblem, cost, random_state, violations

STEPS_PER_CALL = 50_000  # a few milliseconds
FIRST_REPAIR_STEPS, MOST_REPAIR_STEPS = 200_000, 50_000_000


class Searcher:
    """It runs in stretches. Between two, a controller may read `chain` and rewrite its memories."""

    def __init__(
        self,
        problem: SearchProblem[Any],
        method: Method,
        acceptance: Acceptance,
        budget: Budget,
        seed: int,
    ) -> None:
        self.problem, self.shares = problem, method.moves or problem.shares
        self._selection, self._acceptance = SELECTIONS[method.selection], acceptance
        self._rules = (
            compiled_selection(self._selection.select),
            compiled_acceptance(acceptance.accept),
        )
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
                wanted = (progress - self.clock.progress) * self.clock.budget.expected_steps
                steps = self.clock.at_most(min(STEPS_PER_CALL, math.ceil(wanted)))
                self._advance(steps, self.clock.progress, self.clock.progress_per_step)

    def quench(self, steps: int) -> None:
        """A short search as at the very end, for a chain that was stopped while it was hot."""
        self._advance(steps, 1.0, 0.0)

    def follow(self, leader: Self) -> None:
        self.problem.restore(self.state, leader.state.solution)
        if self.rank[0] and not violations.call(self.state):
            self._start_chain()

    def _advance(self, steps: int, progress: float, progress_per_step: float) -> None:
        advance(self.state, self.chain, *self._rules, steps, progress, progress_per_step)
        self.clock.steps += steps

    def _repair(self) -> None:
        """Each attempt starts afresh, since a repair can stall, and is longer than the last."""
        self.state = self.problem.start(self.state.random, at_random=False)
        steps = self.problem.repair(self.state, self.clock.at_most(self._repair_steps))
        self.clock.steps += self.clock.at_most(steps)
        self._repair_steps = min(math.ceil(1.3 * self._repair_steps), MOST_REPAIR_STEPS)
        if (bool(violations.call(self.state)), self.cost) < self.rank:
            self._start_chain()

    def _start_chain(self) -> None:
        problem, known = self.problem, one_of("move", self.problem.MOVES)
        scale = Scale(self.cost, problem.heavy_move, problem.size, self.clock.budget.expected_steps)
        self.chain = Chain(
            moves=np.array([problem.MOVES.index(known(move)) for move in self.shares]),
            uses=np.zeros((len(self.shares), 2), np.int64),
            selection_memory=self._selection.memory(np.array(list(self.shares.values()))),
            acceptance_memory=self._acceptance.memory(scale),
            best=self.state.solution.copy(),
            tally=np.array([(violations.call(self.state), self.cost, -1, 0)], TALLY),
        )
