"""Solutions that take turns on the chains, and of which the worst give way to the best.

Heavy things settle early, and a longer search seldom undoes a poor choice of their places. So time
beyond what one solution needs is better spent on several.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

from rl.search.searcher import Searcher

STEPS_PER_THING = 100_000  # that a solution gets, before the budget is shared with another
MOST_TURNS = 8  # solutions on one chain
CULLED_SHARE = 0.25


class Population:
    def __init__(self, searchers: Sequence[Searcher]) -> None:
        budget, size = searchers[0].clock.budget, searchers[0].problem.size
        affordable = budget.expected_steps / STEPS_PER_THING / size
        self._turns = max(1, min(int(affordable), MOST_TURNS))
        self._searchers, self._progress = searchers, 0.0
        self.members = [each.present() for each in searchers for _ in range(self._turns)]

    def run_until(self, progress: float, threads: Executor, stopped: Callable[[], bool]) -> None:
        list(threads.map(partial(self._take_turns, progress, stopped), range(len(self._searchers))))
        self._progress = progress

    def cull(self) -> None:
        members = self.members
        ranked = sorted(range(len(members)), key=lambda number: members[number].rank)
        for place in range(max(1, int(CULLED_SHARE * len(members)))):
            members[ranked[-1 - place]] = members[ranked[place]]

    def _take_turns(self, end: float, stopped: Callable[[], bool], chain: int) -> None:
        searcher, turn_length = self._searchers[chain], (end - self._progress) / self._turns
        for turn in range(self._turns):
            number = chain * self._turns + turn
            searcher.resume(self.members[number])
            searcher.run_until(end - (self._turns - 1 - turn) * turn_length, stopped)
            self.members[number] = searcher.present()
