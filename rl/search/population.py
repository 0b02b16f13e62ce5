"""Share a long search among several solutions, and replace the worst with copies of the best.

The most influential variables, such as the periods of the largest exams, become fixed while the
temperature is still high. Searching for longer seldom undoes a poor choice of them. So once the
budget is more than one solution needs, the rest is better spent on other solutions. Copying the
best over the worst is the scheme known as "go with the winners".
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Protocol

from rl.search.searcher import RankedSolution, Searcher

# A solution gets this many steps for each variable before its chain takes on another solution.
STEPS_PER_VARIABLE = 100_000
MAX_SOLUTIONS_PER_CHAIN = 8
CULLED_SHARE = 0.25


Team = tuple[Searcher, list[RankedSolution]]  # a searcher, and the members that it works on


class Workers(Protocol):
    """Threads, which change a team in place, or processes, which send back a copy of it."""

    def map(self, function: Callable[[Any], Any], items: Iterable[Any], /) -> Iterable[Any]: ...


class Population:
    """Each searcher has an equal number of the `members`, and works on them in turn."""

    def __init__(self, searchers: Sequence[Searcher]) -> None:
        first = searchers[0]
        affordable = first.statistics.expected_steps / STEPS_PER_VARIABLE / first.problem.size
        self._per_chain = max(1, min(int(affordable), MAX_SOLUTIONS_PER_CHAIN))
        self.searchers = list(searchers)
        self._progress = 0.0
        self.members = [each.current() for each in searchers for _ in range(self._per_chain)]

    def run_until(self, progress: float, workers: Workers, stopped: Callable[[], bool]) -> None:
        """Search from every member, until that share of the budget is spent."""
        size = self._per_chain
        teams = [
            (searcher, self.members[chain * size : (chain + 1) * size])
            for chain, searcher in enumerate(self.searchers)
        ]
        teams = list(workers.map(partial(_take_turns, self._progress, progress, stopped), teams))
        self.searchers = [searcher for searcher, _ in teams]
        self.members = [member for _, members in teams for member in members]
        self._progress = progress

    def cull(self) -> None:
        """Replace the worst member with the best, the second worst with the second best, etc."""
        members = self.members
        ranked = sorted(range(len(members)), key=lambda index: members[index].rank)
        for place in range(max(1, int(CULLED_SHARE * len(members)))):
            members[ranked[-1 - place]] = members[ranked[place]]


def _take_turns(start: float, end: float, stopped: Callable[[], bool], team: Team) -> Team:
    searcher, members = team
    turn_length = (end - start) / len(members)
    for turn, member in enumerate(members):
        later_turns = len(members) - 1 - turn
        searcher.resume(member)
        searcher.run_until(end - later_turns * turn_length, stopped)
        members[turn] = searcher.current()
    return team
