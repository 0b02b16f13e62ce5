"""What both kinds of search need: the policy's ranking, its rollouts, and their budget."""

import random
import time
from typing import NamedTuple, Self

import numpy as np

from sim.decisions.own.problem import LONG_RUN_DEPTH, MAX_DECISIONS, OwnEpisode, OwnProblem
from sim.decisions.policy import Policy
from sim.decisions.rows import RowPicker
from sim.decisions.view import View


class Choice(NamedTuple):
    """A decision that an episode has handed over."""

    episode: OwnEpisode
    features: np.ndarray  # (candidate, feature)
    rows: np.ndarray  # the problem's own number for each candidate

    @classmethod
    def next_in(cls, episode: OwnEpisode, view: View) -> Self | None:
        """The episode plays on until it has several candidates. None if it ends first."""
        while not episode.play():
            count = int(view.moment[0]["candidates"])
            if count > 1:
                return cls(episode, view.table[:, :count].T.copy(), view.rows[:count].copy())
            episode.take(0)
        return None


class Rollouts:
    """Of one policy, for the search of one episode. A decision may have `most` of them."""

    def __init__(
        self, policy: Policy, problem: OwnProblem, most: int, seconds: float | None
    ) -> None:
        self.most = most
        self._policy, self._seconds, self._long_run = policy, seconds, problem.setup.long_run
        self._picker = RowPicker(policy.compiled(problem.layout), problem.layout.features)
        self._seeds, self._started_s = random.Random(0), time.perf_counter()
        self._length = problem.pace.decisions if problem.pace else 1.0  # of the latest rollout

    def ranked(self, choice: Choice) -> list[int]:
        """The row that the policy picks, and then the others by its scores."""
        episode, count = choice.episode, len(choice.rows)
        first = self._picker.pick(choice.features, None, episode.decisions, episode.accrued)
        scores = self._policy.scores(self._picker.parameters)
        order = range(count) if scores is None else scores[:count].argsort().tolist()
        return choice.rows[[first, *(each for each in order if each != first)]].tolist()

    def new_future(self) -> int:
        return self._seeds.getrandbits(63)

    def cost(self, episode: OwnEpisode, row: int, future: int) -> float:
        """In a system that never ends, it looks equally far ahead wherever the horizon is."""
        branch = episode.branch(row, self._picker, future)
        branch.play_until(episode.decisions + LONG_RUN_DEPTH if self._long_run else MAX_DECISIONS)
        self._length = branch.decisions
        return branch.accrued

    def is_out_of_time(self, decisions_made: int) -> bool:
        """Whether the search has used the share of its seconds that is due by the next decision."""
        if self._seconds is None:
            return False
        made = decisions_made + 1
        if self._long_run:
            share = made / sum(self._long_run)
        else:  # early rollouts are the longest, so early decisions get the most time
            share = 1 - (1 - made / max(made, self._length)) ** 2
        return time.perf_counter() - self._started_s > share * self._seconds
