"""The manually crafted heuristic (thesis algorithm 7). A crane that pauses counts as full."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.candidates import crane_and_skips, is_open, most_candidates
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import NONE, State
from sim.terminal.episodes import rule
from sim.terminal.features import NO_SURVEY, Queue, describe
from sim.terminal.policies.base import Policy

OVER_LIMIT = 200_000.0


class MchRule(NamedTuple):
    priorities: np.ndarray
    limit: int
    counts_assigned: bool
    candidates: int  # that it looks at


@inner_kernel
def mch_score(mch: MchRule, queue: Queue, crane: int) -> float:
    trucks = queue.assigned if mch.counts_assigned else queue.arrived
    factor = trucks - mch.priorities[crane] if trucks < queue.demand else queue.demand
    is_full = queue.assigned >= mch.limit or queue.paused_s > queue.service_s
    return queue.empty_s * factor + OVER_LIMIT * is_full


@rule.register(MchRule)
@inner_kernel
def choose_mch(mch: MchRule, terminal: Terminal, state: State) -> int:
    best, best_score = NONE, np.inf
    for candidate in range(mch.candidates):
        if is_open(terminal, state, candidate):
            crane = crane_and_skips(terminal, candidate)[0]
            score = mch_score(mch, describe(terminal, state, NO_SURVEY, candidate), crane)
            best, best_score = candidate if score < best_score else best, min(best_score, score)
    return best


@dataclass(frozen=True)
class Mch(Policy):
    priorities: tuple[float, ...]  # by crane
    limit: int  # of trucks assigned to one crane
    counts_assigned: bool  # rather than only the trucks that have arrived
    swaps: bool = False  # whether it takes jobs out of turn, within the swap window

    def compiled(self, terminal: Terminal) -> MchRule:
        candidates = most_candidates(terminal) if self.swaps else terminal.cranes
        return MchRule(np.array(self.priorities), self.limit, self.counts_assigned, candidates)

    def shifted(self, change: np.ndarray) -> "Mch":
        return replace(self, priorities=tuple((self.priorities + change).tolist()))
