"""`+search`: a learned policy, the *guide*, settles its close calls by rollouts of itself.

The guide's best few candidates enter a race. Each round gives them one more antithetic pair of
futures, and drops those that have fallen too far behind. A candidate's estimate is a weighted mean
of its rollouts and of the guide's own score, which serves as a prior.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.decisions.view import score
from sim.terminal.engine.candidates import first_option, is_open, job_count, most_candidates
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.simulator import World, new_world
from sim.terminal.engine.state import State
from sim.terminal.episodes import choose
from sim.terminal.features import describe_block
from sim.terminal.planning.rollouts import CostToGo, RolloutSettings, add_rollouts
from sim.terminal.policies.base import Decider, HandOver, PythonPolicy
from sim.terminal.policies.learned import Learned, LearnedRule

WIDTH = 3  # at most this many candidates are tried
MARGIN_S = 45.0  # and only those that the guide puts this near to its best
HORIZON = 0.8  # the dispatches in a rollout, for each truck of the fleet
MAX_HORIZON = 40
PRIOR_WEIGHT = 0.5  # the guide's own score counts as this many futures for each truck
ROLLOUT_MAKESPAN_WEIGHT = 0.15  # low, since the guide already guards the makespan
# Limits on the work for one decision and for a whole shift, in simulated dispatches times
# candidates. A core does about half a million of those a second. The limits apply to the default
# number of rollouts, and grow in proportion if more are asked for.
DECISION_WORK = 12_000
SHIFT_WORK = 5e7


class Rollouts(NamedTuple):
    """The settings and the working memory for rollouts of a guide."""

    rule: LearnedRule  # the guide again, with working memory of its own
    horizon: int
    makespan_weight: float
    worlds: tuple[World, World]
    totals_s: np.ndarray  # by candidate


def new_rollouts(guide: Learned, terminal: Terminal, makespan_weight: float) -> Rollouts:
    horizon = min(MAX_HORIZON, math.ceil(HORIZON * terminal.trucks))
    worlds = new_world(terminal), new_world(terminal)
    totals_s = np.zeros(most_candidates(terminal))
    return Rollouts(guide.compiled(terminal), horizon, makespan_weight, worlds, totals_s)


@kernel(allocates=False, inline="always")
def add_antithetic_pair(
    rollouts: Rollouts, terminal: Terminal, state: State, candidates: np.ndarray, futures: int
) -> None:
    """Add an antithetic pair of futures to the totals, which already hold `futures` of them."""
    if not futures:
        rollouts.totals_s.fill(0.0)
    clock, span = state.clock[0], (futures, futures + 2)
    cost_to_go = CostToGo(rollouts.makespan_weight, clock.pace, clock.driving_s)
    settings = RolloutSettings(rollouts.rule, rollouts.horizon, cost_to_go)
    add_rollouts(settings, terminal, state, rollouts.worlds, candidates, span, rollouts.totals_s)


class SearchMemory(NamedTuple):
    """The settings and the working memory of `_search`."""

    guide: LearnedRule
    unit_s: float  # the seconds that one unit of the guide's scores stands for
    rollouts: Rollouts
    budget: int  # the most rollouts for one decision
    alive: np.ndarray  # the candidates that are still in the race, best first
    priors_s: np.ndarray  # by candidate: the guide's score, less that of the best
    costs_s: np.ndarray  # by candidate: the estimate with rollouts, less that of the best


@dataclass(frozen=True)
class Search(PythonPolicy):
    SCORE = "expected_cost_s"

    guide: Learned  # a set network, or a formula whose scores are taken for seconds
    rollouts: int = 24  # for one decision, at most

    def decider(self, parameters: HandOver, terminal: Terminal, state: State) -> Decider:
        return partial(_search, self.working_memory(terminal, parameters.scores), terminal, state)

    def working_memory(self, terminal: Terminal, costs_s: np.ndarray) -> SearchMemory:
        rollouts = new_rollouts(self.guide, terminal, ROLLOUT_MAKESPAN_WEIGHT)
        count = most_candidates(terminal)
        jobs = job_count.py_func(terminal)  # type: ignore[attr-defined]
        work = SHIFT_WORK / max(1, terminal.quay_jobs)
        share = min(DECISION_WORK, work) / (Search.rollouts * rollouts.horizon * jobs)
        return SearchMemory(
            self.guide.compiled(terminal),
            self.guide.unit_s,
            rollouts,
            int(self.rollouts * min(1.0, share)),
            np.zeros(count, np.int64),
            np.zeros(count),
            costs_s,
        )


@kernel(allocates=False)
def _search(search: SearchMemory, terminal: Terminal, state: State) -> int:
    """Race the guide's best candidates, and return the winner.

    The margin for staying in shrinks like a standard error, as one over the root of the futures.
    """
    guide, alive = search.guide, search.alive
    priors_s, costs_s = search.priors_s, search.costs_s
    best = choose(guide, terminal, state)
    alive[0] = best
    priors_s[best] = costs_s[best] = 0.0
    count = 1  # of the candidates in `alive`
    for candidate in range(len(alive)):
        # A guide that knows nothing of blocks has scored each job with its best one alone.
        scored = candidate if guide.reads_blocks else first_option(terminal, candidate)
        if candidate != best and is_open(terminal, state, candidate):
            behind = score(guide.policy, scored) - score(guide.policy, best)
            priors_s[candidate] = max(0.0, search.unit_s * behind)
            if scored != candidate:
                priors_s[candidate] += describe_block(terminal, state, candidate).block_cost_s
            costs_s[candidate] = priors_s[candidate]
            alive[count] = candidate
            count += 1
    _sort(alive[:count], costs_s)
    count = min(count, WIDTH)
    trust = PRIOR_WEIGHT * terminal.trucks
    futures = spent = 0
    while True:
        margin_s = MARGIN_S * math.sqrt(trust / (trust + futures))
        while count > 1 and not costs_s[alive[count - 1]] <= margin_s:
            count -= 1
        spent += 2 * count
        if count == 1 or spent > search.budget:
            return alive[0]
        add_antithetic_pair(search.rollouts, terminal, state, alive[:count], futures)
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
    """Sort the candidates by their costs. Insertion sort is stable, and allocates nothing."""
    for end in range(1, len(candidates)):
        moved, place = candidates[end], end
        while place and costs_s[moved] < costs_s[candidates[place - 1]]:
            candidates[place] = candidates[place - 1]
            place -= 1
        candidates[place] = moved
