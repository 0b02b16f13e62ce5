"""A policy tries its close calls on copies of the simulator, and plays those on by itself."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.decisions.view import score
from sim.terminal.engine.candidates import most_candidates
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.simulator import World, new_world
from sim.terminal.engine.state import State
from sim.terminal.episodes import choose
from sim.terminal.planning.foresight import Judge, Reckoning, add_rollouts
from sim.terminal.policies.base import Decider, HandOver, PythonPolicy
from sim.terminal.policies.learned import Learned, LearnedRule

WIDTH, MARGIN_S = 3, 45.0  # so many candidates are tried, if the guide puts them this near its best
HORIZON, MOST_HORIZON = 0.8, 40  # dispatches in a rollout: for each truck, and in all
TRUST = 0.5  # the guide's own score counts as so many futures for each truck
JUDGED_MAKESPAN_WEIGHT = 0.15  # low, since the guide already guards the makespan
# Work is counted in imagined dispatches times candidates, of which a core does about half a million
# a second. These bound it for the default rollouts, and grow with those.
DECISION_WORK, SHIFT_WORK = 12_000, 5e7


class Rollouts(NamedTuple):
    """What it takes to try candidates."""

    rule: LearnedRule  # the guide again, with working memory of its own
    horizon: int
    makespan_weight: float
    worlds: tuple[World, World]
    totals_s: np.ndarray  # by candidate


def new_rollouts(guide: Learned, terminal: Terminal, makespan_weight: float) -> Rollouts:
    horizon = min(MOST_HORIZON, math.ceil(HORIZON * terminal.trucks))
    worlds, totals_s = (
        (new_world(terminal), new_world(terminal)),
        np.zeros(most_candidates(terminal)),
    )
    return Rollouts(guide.compiled(terminal), horizon, makespan_weight, worlds, totals_s)


@kernel(allocates=False, inline="always")
def try_twice(
    rollouts: Rollouts, terminal: Terminal, state: State, candidates: np.ndarray, futures: int
) -> None:
    """Add a mirrored pair of futures to the so many that the candidates have met."""
    if not futures:
        rollouts.totals_s.fill(0.0)
    clock, span = state.clock[0], (futures, futures + 2)
    reckoning = Reckoning(rollouts.makespan_weight, clock.pace, clock.driving_s)
    judge = Judge(rollouts.rule, rollouts.horizon, reckoning)
    add_rollouts(judge, terminal, state, rollouts.worlds, candidates, span, rollouts.totals_s)


class Searcher(NamedTuple):
    guide: LearnedRule
    unit_s: float  # of the guide's scores
    rollouts: Rollouts
    budget: int
    alive: np.ndarray  # the candidates that are still tried, best first
    priors_s: np.ndarray  # by candidate, over the best: the guide's scores
    costs_s: np.ndarray  # and the estimates with rollouts


@dataclass(frozen=True)
class Search(PythonPolicy):
    SCORE = "expected_cost_s"

    guide: Learned  # a set network, or a formula whose scores are taken for seconds
    rollouts: int = 24  # for one decision, at most

    def decider(self, parameters: HandOver, terminal: Terminal, state: State) -> Decider:
        return partial(_search, self.prepared(terminal, parameters.scores), terminal, state)

    def prepared(self, terminal: Terminal, costs_s: np.ndarray) -> Searcher:
        rollouts = new_rollouts(self.guide, terminal, JUDGED_MAKESPAN_WEIGHT)
        count, work = most_candidates(terminal), SHIFT_WORK / max(1, terminal.quay_jobs)
        share = min(DECISION_WORK, work) / (Search.rollouts * rollouts.horizon * count)
        return Searcher(
            self.guide.compiled(terminal),
            self.guide.unit_s,
            rollouts,
            int(self.rollouts * min(1.0, share)),
            np.zeros(count, np.int64),
            np.zeros(count),
            costs_s,
        )


@kernel(allocates=False)
def _search(search: Searcher, terminal: Terminal, state: State) -> int:
    """Drop each candidate once more futures could hardly bring it to the front."""
    alive, priors_s, costs_s, guide = search.alive, search.priors_s, search.costs_s, search.guide
    best, count = choose(guide, terminal, state), 1
    alive[0], priors_s[best], costs_s[best] = best, 0.0, 0.0
    for candidate in range(len(alive)):
        if guide.policy.decision.mask[candidate] and candidate != best:
            behind = score(guide.policy, candidate) - score(guide.policy, best)
            costs_s[candidate] = priors_s[candidate] = max(0.0, search.unit_s * behind)
            alive[count], count = candidate, count + 1
    _sort(alive[:count], costs_s)
    futures, spent, count, trust = 0, 0, min(count, WIDTH), TRUST * terminal.trucks
    while True:
        margin_s = MARGIN_S * math.sqrt(trust / (trust + futures))
        while count > 1 and not costs_s[alive[count - 1]] <= margin_s:
            count -= 1
        spent += 2 * count
        if count == 1 or spent > search.budget:
            return alive[0]
        try_twice(search.rollouts, terminal, state, alive[:count], futures)
        futures += 2
        for candidate in alive[:count]:
            total_s = trust * priors_s[candidate] + search.rollouts.totals_s[candidate]
            costs_s[candidate] = total_s / (trust + futures)
        _sort(alive[:count], costs_s)
        least_s = costs_s[alive[0]]
        for candidate in alive[:count]:
            costs_s[candidate] -= least_s


@inner_kernel
def _sort(candidates: np.ndarray, costs_s: np.ndarray) -> None:
    for end in range(1, len(candidates)):
        moved, place = candidates[end], end
        while place and costs_s[moved] < costs_s[candidates[place - 1]]:
            candidates[place], place = candidates[place - 1], place - 1
        candidates[place] = moved
