"""Improve a policy at each decision by rollouts, which is what `POLICY+search` asks for.

A rollout takes one candidate on a copy of the episode, and lets the policy play on from there. A
copy must not hold the real future. So the problem has to say that nothing is unknown, or to redraw
what is, and every random generator that a copy can reach gets a new seed in either case.
"""

import math
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast

import numpy as np

from data import InputError, random_stream
from sim.decisions.agent import HandOver, RowActions, hand_over
from sim.decisions.own.problem import LONG_RUN_DEPTH, MAX_DECISIONS, OwnEpisode, OwnProblem
from sim.decisions.own.repeatability import all_generators_restored, differences
from sim.decisions.policy import Episode, Policy
from sim.decisions.rows import RowPicker
from sim.decisions.view import Layout

SUFFIX = re.compile(r"\+search(?:-(?:(?P<rollouts>\d+)|(?P<seconds>\d+\.?\d*)s))?$")
DEFAULT_ROLLOUTS, MOST_ROLLOUTS = 96, 100_000  # for each decision
COMPARED = 4  # candidates, where the future is uncertain
FEWEST_FUTURES = 4
SURE = 1.5  # standard errors, by which a candidate must beat the policy's own pick


@dataclass(frozen=True)
class Search(Policy):
    HANDS_OVER: ClassVar[bool] = True

    policy: Policy
    rollouts: int = DEFAULT_ROLLOUTS
    seconds: float | None = None  # for an episode
    only_looks: bool = False  # for `_check`: it makes rollouts once, and then ignores them

    @classmethod
    def named(cls, suffix: re.Match[str], policy: Policy, problem: OwnProblem) -> Self:
        """From a match of SUFFIX. Refuses a problem on which a search could see the future."""
        if not (problem.known_in_advance or problem.has_redraw):
            raise InputError(
                f"+search plays copies of an episode, which could show it the future of "
                f"{problem.name}. If a policy may know a whole instance from the start, set "
                "`known_in_advance = True` beside the features. Otherwise give the problem a "
                "method `redraw`, which draws anew all that is still unknown"
            )
        if policy.HANDS_OVER:
            raise InputError("+search takes a rule, a formula or a network that calls no GA")
        if problem.setup.bounds:
            raise InputError("+search lowers the cost alone, so it cannot keep bounds on measures")
        seconds = float(suffix["seconds"]) if suffix["seconds"] else None
        rollouts = MOST_ROLLOUTS if seconds else int(suffix["rollouts"] or DEFAULT_ROLLOUTS)
        fewest = 2 * FEWEST_FUTURES if problem.has_redraw else 2
        if seconds == 0 or not fewest <= rollouts <= MOST_ROLLOUTS:
            raise InputError(
                f"+search takes {fewest} to {MOST_ROLLOUTS:,} rollouts a decision, as in "
                "+search-100, or the seconds for an instance, as in +search-2s"
            )
        search = cls(policy, rollouts, seconds)
        search._check(problem)
        return search

    def compiled(self, layout: Layout) -> HandOver:
        return hand_over(RowActions(layout))

    def finish(self, episode: Episode, parameters: Any) -> Episode:
        searcher, view = _Searcher(self, cast(OwnEpisode, episode)), parameters.decision
        while not episode.play():
            candidates = int(view.moment[0]["candidates"])
            episode.take(searcher.choose(view.table[:, :candidates].T, view.rows[:candidates]))
        return episode

    def _check(self, problem: OwnProblem) -> None:
        """Rollouts must leave the real episode as it was."""
        instance = problem.draw("train", 1)
        looking = replace(self, rollouts=2 * FEWEST_FUTURES, seconds=None, only_looks=True)
        if len(differences(self.policy.run(instance)["cost"], looking.run(instance)["cost"])):
            with problem.blamed():
                raise InputError(
                    "playing a copy of an episode changed the episode itself, so +search cannot "
                    "run. Keep all that changes in the simulator's own state, and none in globals"
                )


class _Searcher:
    """The search of one episode."""

    def __init__(self, search: Search, episode: OwnEpisode) -> None:
        self._search, self._episode, self._problem = search, episode, episode.problem
        layout, self._long_run = self._problem.layout, self._problem.setup.long_run
        self._picker = RowPicker(search.policy.compiled(layout), layout.features)
        self._seeds, self._started_s = random_stream(0, "search"), time.perf_counter()
        self._length = self._problem.pace.decisions if self._problem.pace else 1.0
        self._expected_cost: float | None = None  # if the policy plays on by itself
        self._has_looked = False

    def choose(self, features: np.ndarray, rows: np.ndarray) -> int:
        """A candidate, given the features of each and the problem's own number for it."""
        if len(rows) == 1:
            return 0
        order = self._ranked(features)
        if self._is_out_of_time() or (self._search.only_looks and self._has_looked):
            return order[0]
        compare = self._best_on_average if self._problem.has_redraw else self._best
        with all_generators_restored():
            place = compare(rows[order].tolist())
        self._has_looked = True
        return order[0 if self._search.only_looks else place]

    def _ranked(self, features: np.ndarray) -> list[int]:
        """The policy's pick, and then the other candidates by its scores."""
        first = self._picker.pick(features, None, self._episode.decisions, self._episode.accrued)
        scores = self._search.policy.scores(self._picker.parameters)
        order = range(len(features)) if scores is None else scores[: len(features)].argsort()
        return [first, *(int(each) for each in order if each != first)]

    def _best(self, rows: list[int]) -> int:
        """With nothing unknown, one rollout tells a candidate's cost. A tie keeps the earlier."""
        seed = self._new_seed()
        if self._expected_cost is None or self._long_run:
            self._expected_cost = self._rollout(rows[0], seed)
        costs = [self._expected_cost]
        for row in rows[1 : self._search.rollouts]:
            costs.append(self._rollout(row, seed))
            if self._is_out_of_time():
                break
        self._expected_cost = min(costs)
        return costs.index(self._expected_cost)

    def _best_on_average(self, rows: list[int]) -> int:
        """All candidates meet the same futures, so that luck cancels out of their differences."""
        rows = rows[: min(COMPARED, self._search.rollouts // FEWEST_FUTURES)]
        seeds = self._futures(self._search.rollouts // len(rows))
        costs = np.array([[self._rollout(row, seed) for row in rows] for seed in seeds])
        gains = costs[:, :1] - costs
        sure_gains = gains.mean(axis=0) - SURE * gains.std(axis=0, ddof=1) / math.sqrt(len(gains))
        return int(sure_gains.argmax())

    def _futures(self, most: int) -> Iterator[int]:
        for number in range(most):
            if number >= FEWEST_FUTURES and self._is_out_of_time():
                return
            yield self._new_seed()

    def _new_seed(self) -> int:
        return int(self._seeds.integers(2**63))

    def _rollout(self, row: int, seed: int) -> float:
        """In a system that never ends, it looks equally far ahead wherever the horizon is."""
        branch = self._episode.branch(row, self._picker, seed)
        made = self._episode.decisions
        branch.play_until(made + LONG_RUN_DEPTH if self._long_run else MAX_DECISIONS)
        self._length = branch.decisions
        return branch.accrued

    def _is_out_of_time(self) -> bool:
        """Whether the search has used the share of its seconds that is due by this decision."""
        if self._search.seconds is None:
            return False
        made = self._episode.decisions + 1
        if self._long_run:
            share = made / sum(self._long_run)
        else:  # early rollouts are the longest, so early decisions get the most time
            share = 1 - (1 - made / max(made, self._length)) ** 2
        return time.perf_counter() - self._started_s > share * self._search.seconds
