"""The low-level heuristics that a hyper-heuristic chooses from. Each is also a policy.

The thesis has nine besides mch. Each rates the queues by one factor, scales the ratings from 0 to
1, and draws at random among the queues that pass a threshold. They only consider the front of each
queue, and so never take a job out of turn.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.chance import mix, uniform
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import NONE, State, remaining
from sim.terminal.episodes import rule
from sim.terminal.features import NO_SUMMARY, describe
from sim.terminal.policies.base import DispatchPolicy
from sim.terminal.policies.mch import Mch, MchRule, choose_mch
from sim.terminal.policies.weighted import WEIGHTED_RULES, WeightedRule, choose_weighted

FACTORS = ("distance", "urgency", "unbalance")  # algorithms 9, 10 and 11
THRESHOLDS = (0.3, 0.6, 0.9)
LOW_LEVEL = tuple(f"{factor}-{threshold}" for factor in FACTORS for threshold in THRESHOLDS)
THESIS_HEURISTICS = ("mch", *LOW_LEVEL)
HEURISTICS = (*THESIS_HEURISTICS, *WEIGHTED_RULES)

_DISTANCE, _URGENCY = FACTORS.index("distance"), FACTORS.index("urgency")
_FIRST_WEIGHTED = len(THESIS_HEURISTICS)


class HeuristicPool(NamedTuple):
    """The parameters of all the heuristics, so that a kernel can ask any of them."""

    mch: MchRule
    weighted: tuple[WeightedRule, ...]
    ratings: np.ndarray  # working memory, by crane


def new_pool(mch: Mch | None, terminal: Terminal) -> HeuristicPool:
    """The heuristics for this terminal. If `mch` is None, only the others may be asked."""
    mch = mch or Mch((0.0,) * terminal.cranes, 0, False)
    return HeuristicPool(
        mch.compiled(terminal), tuple(WEIGHTED_RULES.values()), np.zeros(terminal.cranes)
    )


@kernel(allocates=False)
def propose(pool: HeuristicPool, heuristic: int, terminal: Terminal, state: State) -> int:
    """The candidate that `HEURISTICS[heuristic]` picks."""
    if heuristic == 0:
        return choose_mch(pool.mch, terminal, state)
    if heuristic >= _FIRST_WEIGHTED:
        return choose_weighted(pool.weighted[heuristic - _FIRST_WEIGHTED], terminal, state)
    factor, level = divmod(heuristic - 1, len(THRESHOLDS))
    _rate_queues(factor, terminal, state, pool.ratings)
    # Distance must be under its threshold; urgency and unbalance must be over theirs.
    share = 1 - THRESHOLDS[level] if factor == _DISTANCE else THRESHOLDS[level]
    clock = state.clock[0]
    return _draw_above(pool.ratings, share, uniform(mix(clock.seed, heuristic), clock.dispatched))


@inner_kernel
def _rate_queues(factor: int, terminal: Terminal, state: State, ratings: np.ndarray) -> None:
    """Rate each queue by one factor, where higher is more attractive. A closed queue gets NaN."""
    for crane in range(len(ratings)):
        ratings[crane] = np.nan
        if remaining(terminal, state, crane):
            queue = describe(terminal, state, NO_SUMMARY, crane)
            if factor == _DISTANCE:
                ratings[crane] = -queue.empty_s
            elif factor == _URGENCY:
                ratings[crane] = queue.demand - queue.assigned
            else:
                ratings[crane] = queue.remaining


@inner_kernel
def _draw_above(ratings: np.ndarray, share: float, chance: float) -> int:
    """Draw among the queues at least `share` of the way from the lowest rating to the highest.

    `chance` is a uniform random number from 0 to 1.
    """
    lowest, highest = np.inf, -np.inf
    for rating in ratings:
        if not np.isnan(rating):
            lowest, highest = min(lowest, rating), max(highest, rating)
    bar = min(highest, lowest + share * (highest - lowest))
    count = 0
    for rating in ratings:
        count += rating >= bar
    skip = int(chance * count)
    for crane, rating in enumerate(ratings):
        skip -= rating >= bar
        if skip < 0:
            return crane
    return NONE


class HeuristicRule(NamedTuple):
    pool: HeuristicPool
    heuristic: int


@rule.register(HeuristicRule)
@inner_kernel
def _choose(one: HeuristicRule, terminal: Terminal, state: State) -> int:
    return propose(one.pool, one.heuristic, terminal, state)


@dataclass(frozen=True)
class Heuristic(DispatchPolicy):
    """Any of `HEURISTICS` but mch."""

    name: str

    def compiled(self, terminal: Terminal) -> HeuristicRule:
        return HeuristicRule(new_pool(None, terminal), HEURISTICS.index(self.name, 1))
