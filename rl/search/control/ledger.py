"""What each move has cost in work, and what it has gained."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from data.errors import one_of
from rl.search.chain import GAIN, MADE, TRIED
from rl.search.stop import Budget
from sim.search import SearchProblem

MEMORY = 0.3  # the weight that all earlier stretches keep beside a new one


class Ledger:
    """`total` and `recent` have a row for each move, and the columns of `Chain.uses`."""

    def __init__(
        self, problem: SearchProblem[Any], shares: Mapping[str, float], budget: Budget
    ) -> None:
        known = one_of("move", problem.MOVES)
        self._efforts = np.array([problem.effort(known(move)) for move in shares], float)
        self.fixed_shares = np.array(list(shares.values())) / sum(shares.values())
        self.total, self.recent = np.zeros((2, len(shares), GAIN + 1))
        self.heavy_move, self.size = problem.heavy_move, problem.size
        self.expected_steps = budget.expected_steps
        self.work_per_step = float(self.fixed_shares @ self._efforts.sum(1))  # as of late

    def take(self, uses: np.ndarray) -> float:
        """Empty a chain's counts into the ledger. Returns their work."""
        work, steps = float(self._work(uses).sum()), uses[:, TRIED].sum()
        self.work_per_step = work / steps if steps else self.work_per_step
        self.total += uses
        self.recent += uses
        uses[:] = 0
        return work

    def turn_page(self) -> None:
        self.recent *= MEMORY

    @property
    def work_per_try(self) -> np.ndarray:
        """By move. One that was never tried is taken to be as dear as it can be."""
        return (self._work(self.recent) + self._efforts.sum(1)) / (self.recent[:, TRIED] + 1)

    def per_work(self, column: int) -> np.ndarray:
        """By move, how much of that each unit of work has brought of late."""
        return self.recent[:, column] / (self.recent[:, TRIED] + 1) / self.work_per_try

    def work_shares(self, shares: np.ndarray) -> np.ndarray:
        """How the work divides among the moves, if the steps divide like this."""
        work = shares * self.work_per_try
        return work / work.sum()

    def _work(self, uses: np.ndarray) -> np.ndarray:
        return (uses[:, : MADE + 1] * self._efforts).sum(1)
