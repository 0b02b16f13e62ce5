"""Share a long search among several solutions, and replace the worst with copies of the best.

The most influential variables, such as the periods of the largest exams, become fixed while the
temperature is still high. Searching for longer seldom undoes a poor choice of them. So once the
budget is more than one solution needs, the rest is better spent on other solutions. Copying the
best over the worst is the scheme known as "go with the winners".
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

from rl.search.searcher import Searcher

# A solution gets this many steps for each variable before its chain takes on another solution.
STEPS_PER_VARIABLE = 100_000
MAX_SOLUTIONS_PER_CHAIN = 8
CULLED_SHARE = 0.25


class Population:
    """Each searcher has an equal number of the `members`, and works on them in turn."""

    def __init__(self, searchers: Sequence[Searcher]) -> None:
        first = searchers[0]
        affordable = first.clock.budget.expected_steps / STEPS_PER_VARIABLE / first.problem.size
        self._per_chain = max(1, min(int(affordable), MAX_SOLUTIONS_PER_CHAIN))
        self._searchers = searchers
        self._progress = 0.0
        self.members = [each.current() for each in searchers for _ in range(self._per_chain)]

    def run_until(self, progress: float, threads: Executor, stopped: Callable[[], bool]) -> None:
        """Search from every member, until that share of the budget is spent."""
        list(threads.map(partial(self._take_turns, progress, stopped), range(len(self._searchers))))
        self._progress = progress

    def cull(self) -> None:
        """Replace the worst member with the best, the second worst with the second best, etc."""
        members = self.members
        ranked = sorted(range(len(members)), key=lambda index: members[index].rank)
        for place in range(max(1, int(CULLED_SHARE * len(members)))):
            members[ranked[-1 - place]] = members[ranked[place]]

    def _take_turns(self, end: float, stopped: Callable[[], bool], chain: int) -> None:
        searcher = self._searchers[chain]
        turn_length = (end - self._progress) / self._per_chain
        for turn in range(self._per_chain):
            index = chain * self._per_chain + turn
            later_turns = self._per_chain - 1 - turn
            searcher.resume(self.members[index])
            searcher.run_until(end - later_turns * turn_length, stopped)
            self.members[index] = searcher.current()
