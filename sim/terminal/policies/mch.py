"""The manually crafted heuristic (thesis algorithm 7)."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.episodes import rule
from sim.terminal.features import Queue, describe, survey
from sim.terminal.model import Terminal
from sim.terminal.policies.base import Policy
from sim.terminal.state import NONE, State, remaining

OVER_LIMIT = 200_000.0


class MchRule(NamedTuple):
    priorities: np.ndarray
    limit: int
    counts_assigned: bool


@inner_kernel
def mch_score(mch: MchRule, queue: Queue, crane: int) -> float:
    trucks = queue.assigned if mch.counts_assigned else queue.arrived
    factor = trucks - mch.priorities[crane] if trucks < queue.demand else queue.demand
    return queue.empty_s * factor + OVER_LIMIT * (queue.assigned >= mch.limit)


@rule.register(MchRule)
@inner_kernel
def choose_mch(mch: MchRule, terminal: Terminal, state: State) -> int:
    overall, best, best_score = survey(terminal, state), NONE, np.inf
    for crane in range(len(state.cranes)):
        if remaining(terminal, state, crane):
            score = mch_score(mch, describe(terminal, state, overall, crane), crane)
            if score < best_score:
                best, best_score = crane, score
    return best


@dataclass(frozen=True)
class Mch(Policy):
    priorities: tuple[float, ...]  # by crane
    limit: int  # of trucks assigned to one crane
    counts_assigned: bool  # rather than only the trucks that have arrived

    def compiled(self, terminal: Terminal) -> MchRule:
        return MchRule(np.array(self.priorities), self.limit, self.counts_assigned)

    def shifted(self, change: np.ndarray) -> "Mch":
        return replace(self, priorities=tuple((self.priorities + change).tolist()))
