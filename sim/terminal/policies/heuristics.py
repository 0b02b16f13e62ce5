"""The heuristics that a hyper-heuristic chooses from, each also a policy of its own.

The thesis's nine pick among the queues, and so never take a job out of turn.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.chance import mix, uniform
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import NONE, State, remaining
from sim.terminal.episodes import rule
from sim.terminal.features import NO_SURVEY, describe
from sim.terminal.policies.base import Policy
from sim.terminal.policies.mch import Mch, MchRule, choose_mch
from sim.terminal.policies.weighted import WEIGHTED_RULES, WeightedRule, choose_weighted

FACTORS = ("distance", "urgency", "unbalance")  # algorithms 9, 10 and 11
THRESHOLDS = (0.3, 0.6, 0.9)
LOW_LEVEL = tuple(f"{factor}-{threshold}" for factor in FACTORS for threshold in THRESHOLDS)
THESIS_HEURISTICS = ("mch", *LOW_LEVEL)
HEURISTICS = (*THESIS_HEURISTICS, *WEIGHTED_RULES)

_DISTANCE, _URGENCY = FACTORS.index("distance"), FACTORS.index("urgency")
_FIRST_WEIGHTED = len(THESIS_HEURISTICS)


class Menu(NamedTuple):
    mch: MchRule
    weighted: tuple[WeightedRule, ...]
    degrees: np.ndarray  # working memory, by crane


def new_menu(mch: Mch | None, terminal: Terminal) -> Menu:
    """Without a tuned mch, only the other heuristics may be asked for."""
    mch = mch or Mch((0.0,) * terminal.cranes, 0, False)
    return Menu(mch.compiled(terminal), tuple(WEIGHTED_RULES.values()), np.zeros(terminal.cranes))


@kernel(allocates=False)
def propose(menu: Menu, heuristic: int, terminal: Terminal, state: State) -> int:
    """The candidate that `HEURISTICS[heuristic]` picks."""
    if heuristic == 0:
        return choose_mch(menu.mch, terminal, state)
    if heuristic >= _FIRST_WEIGHTED:
        return choose_weighted(menu.weighted[heuristic - _FIRST_WEIGHTED], terminal, state)
    factor, level = divmod(heuristic - 1, len(THRESHOLDS))
    _measure(factor, terminal, state, menu.degrees)
    # Distance must be under its threshold; urgency and unbalance must be over theirs.
    share = 1 - THRESHOLDS[level] if factor == _DISTANCE else THRESHOLDS[level]
    clock = state.clock[0]
    return _draw_above(menu.degrees, share, uniform(mix(clock.seed, heuristic), clock.dispatched))


@inner_kernel
def _measure(factor: int, terminal: Terminal, state: State, degrees: np.ndarray) -> None:
    """How attractive each queue is by one factor; NaN for closed queues."""
    for crane in range(len(degrees)):
        degrees[crane] = np.nan
        if remaining(terminal, state, crane):
            queue = describe(terminal, state, NO_SURVEY, crane)
            if factor == _DISTANCE:
                degrees[crane] = -queue.empty_s
            elif factor == _URGENCY:
                degrees[crane] = queue.demand - queue.assigned
            else:
                degrees[crane] = queue.remaining


@inner_kernel
def _draw_above(degrees: np.ndarray, share: float, chance: float) -> int:
    """Any queue that is at least `share` of the way from the lowest degree to the highest."""
    lowest, highest = np.inf, -np.inf
    for degree in degrees:
        if not np.isnan(degree):
            lowest, highest = min(lowest, degree), max(highest, degree)
    bar, count = min(highest, lowest + share * (highest - lowest)), 0
    for degree in degrees:
        count += degree >= bar
    skip = int(chance * count)
    for crane, degree in enumerate(degrees):
        skip -= degree >= bar
        if skip < 0:
            return crane
    return NONE


class HeuristicRule(NamedTuple):
    menu: Menu
    heuristic: int


@rule.register(HeuristicRule)
@inner_kernel
def _choose(one: HeuristicRule, terminal: Terminal, state: State) -> int:
    return propose(one.menu, one.heuristic, terminal, state)


@dataclass(frozen=True)
class Heuristic(Policy):
    """Any of `HEURISTICS` but mch."""

    name: str

    def compiled(self, terminal: Terminal) -> HeuristicRule:
        return HeuristicRule(new_menu(None, terminal), HEURISTICS.index(self.name, 1))
