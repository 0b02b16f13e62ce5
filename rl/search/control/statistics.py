"""How much work each kind of move has taken, and how much it has gained."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from data.errors import one_of
from rl.search.chain import GAIN, MADE, TRIED
from rl.search.stop import Budget
from sim.search import SearchProblem

DECAY = 0.3  # recent counts are multiplied by this at the start of each segment


class MoveStatistics:
    """The counts of one chain, and the facts about its instance that a controller may use.

    `total` and `recent` have a row for each move, and the columns of `Chain.uses`. `total` counts
    the whole search, and `recent` is an exponential moving sum over its segments.
    """

    def __init__(
        self, problem: SearchProblem[Any], shares: Mapping[str, float], budget: Budget
    ) -> None:
        check_name = one_of("move", problem.MOVES)
        self.efforts = np.array([problem.effort(check_name(move)) for move in shares], float)
        self.fixed_shares = np.array(list(shares.values())) / sum(shares.values())
        self.total = np.zeros((len(shares), GAIN + 1))
        self.recent = np.zeros_like(self.total)
        self.heavy_move = problem.heavy_move
        self.size = problem.size
        self.expected_steps = budget.expected_steps
        # An upper bound at first, and then the mean over the latest call of the chain.
        self.work_per_step = float(self.fixed_shares @ self.efforts.sum(axis=1))

    def collect(self, uses: np.ndarray) -> float:
        """Add a chain's counts, and reset them to zero. Returns the work that they stand for."""
        work = float(self._work(uses).sum())
        steps = uses[:, TRIED].sum()
        if steps:
            self.work_per_step = work / steps
        self.total += uses
        self.recent += uses
        uses[:] = 0
        return work

    def decay(self) -> None:
        self.recent *= DECAY

    @property
    def work_per_try(self) -> np.ndarray:
        """Each move's recent work for a proposal.

        One imagined proposal at the move's full effort is added, so an untried move has a value.
        """
        return (self._work(self.recent) + self.efforts.sum(axis=1)) / (self.recent[:, TRIED] + 1)

    def per_work(self, column: int) -> np.ndarray:
        """Each move's recent count in that column, such as GAIN, for a unit of work."""
        return self.recent[:, column] / (self.recent[:, TRIED] + 1) / self.work_per_try

    def work_shares(self, shares: np.ndarray) -> np.ndarray:
        """Each move's share of the work, if `shares` are the moves' shares of the steps."""
        work = shares * self.work_per_try
        return work / work.sum()

    def _work(self, uses: np.ndarray) -> np.ndarray:
        """Each move's work. The columns TRIED to MADE match the fields of `Effort`."""
        return (uses[:, : MADE + 1] * self.efforts).sum(axis=1)
