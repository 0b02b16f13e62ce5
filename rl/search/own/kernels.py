"""A chain whose moves are a user's kernels. It runs in the usual compiled loop."""

import time

import numpy as np

from rl.search.chain import TRIED, advance
from rl.search.own.searcher import OwnSearcher
from rl.search.stop import WORK_PER_S
from sim.search import KernelSearch

TIMINGS = 20  # in a whole search
BURST_S = 1e-3  # long enough that the call itself hardly counts
MAX_BURST_SHARE = 0.005  # of the budget; a move of which one step takes longer is timed only once


class KernelSearcher(OwnSearcher):
    """The compiled loop cannot read a clock, so now and then each move runs alone to be timed."""

    problem: KernelSearch
    _timings = 0

    def _search(self, end: float) -> None:
        if self.is_timed and self.clock.progress * TIMINGS >= self._timings:
            self._time_moves()
        tries = self.statistics.total[:, TRIED].copy()
        super()._search(end)
        tries = self.statistics.total[:, TRIED] - tries
        if self.is_timed:
            self.seconds_by_move += tries * self.statistics.efforts[:, TRIED] / WORK_PER_S

    def _advance(self, steps: int, progress: float, progress_per_step: float) -> None:
        super()._advance(steps, progress, progress_per_step)
        self.problem.check_unfailed(self.state)

    def _time_moves(self) -> None:
        work, budget_s = self.statistics.efforts[:, TRIED], self.clock.budget.expected_s
        burst_s = min(BURST_S, budget_s * MAX_BURST_SHARE / len(work))
        for row in range(len(work)):
            if not self._timings:
                steps = 1
                while (seconds := self._burst(row, steps)) < burst_s:
                    steps *= 4
                work[row] = WORK_PER_S * seconds / steps
            elif work[row] / WORK_PER_S < MAX_BURST_SHARE * budget_s:
                steps = max(1, int(burst_s * WORK_PER_S / work[row]))
                measured = WORK_PER_S * self._burst(row, steps) / steps
                work[row] = min(measured, 1.5 * work[row])  # another process may have cut in
        self._timings += 1

    def _burst(self, row: int, steps: int) -> float:
        """Search with one move alone, and return the seconds that this took."""
        chain = self.chain
        alone = chain._replace(
            moves=np.full_like(chain.moves, chain.moves[row]),
            uses=np.zeros_like(chain.uses),
            selection_memory=chain.selection_memory.copy(),
        )
        started_s = time.perf_counter()
        advance(self.state, alone, self._select, self._accept, steps, self.clock.progress, 0.0)
        seconds = time.perf_counter() - started_s
        chain.uses[row] += alone.uses.sum(axis=0)
        self.seconds_by_move[row] += seconds
        self.clock.steps += steps
        self._advance(0, 0.0, 0.0)  # which collects the counts
        return seconds
