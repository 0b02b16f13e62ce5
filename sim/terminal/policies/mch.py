"""The baseline: the thesis's manually crafted heuristic, or mch (algorithm 7).

A queue's score is the truck's empty drive, times a factor that grows with the trucks that the crane
already has. The lowest score wins. A crane that has reached its limit of trucks comes last, and so
does one at which the truck would wait through a pause.

The thesis leaves the choice of a yard block to future work. Where a job has an open end, the
baseline takes the block with the least drive, plus a fixed time for each truck that is bound for
it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.blocks import BlockRule, ranked_block
from sim.terminal.engine.candidates import crane_and_skips, is_open, job_count, next_job, with_block
from sim.terminal.engine.model import Terminal, has_open_end
from sim.terminal.engine.state import NONE, State
from sim.terminal.episodes import rule
from sim.terminal.features import NO_SUMMARY, Queue, describe
from sim.terminal.policies.base import DispatchPolicy

OVER_LIMIT = 200_000.0  # the penalty that puts a full crane last


class MchRule(NamedTuple):
    priorities: np.ndarray
    limit: int
    counts_assigned: bool
    candidates: int  # it considers the candidates below this number
    block_rule: BlockRule


@inner_kernel
def mch_score(mch: MchRule, queue: Queue, crane: int) -> float:
    trucks = queue.assigned if mch.counts_assigned else queue.arrived
    factor = trucks - mch.priorities[crane] if trucks < queue.demand else queue.demand
    is_full = queue.assigned >= mch.limit or queue.paused_s > queue.service_s
    return queue.empty_s * factor + OVER_LIMIT * is_full


@rule.register(MchRule)
@inner_kernel
def _choose_with_block(mch: MchRule, terminal: Terminal, state: State) -> int:
    candidate = choose_mch(mch, terminal, state)
    crane, skips = crane_and_skips(terminal, candidate)
    job = next_job(terminal, state, crane) + skips
    if not has_open_end(terminal, job):
        return candidate
    return with_block(terminal, candidate, ranked_block(terminal, state, job, mch.block_rule, 0))


@inner_kernel
def choose_mch(mch: MchRule, terminal: Terminal, state: State) -> int:
    best, best_score = NONE, np.inf
    for candidate in range(mch.candidates):
        if is_open(terminal, state, candidate):
            crane = crane_and_skips(terminal, candidate)[0]
            score = mch_score(mch, describe(terminal, state, NO_SUMMARY, candidate), crane)
            best = candidate if score < best_score else best
            best_score = min(best_score, score)
    return best


@dataclass(frozen=True)
class Mch(DispatchPolicy):
    """The heuristic with its free parameters, which `tune_mch` fits to a terminal."""

    priorities: tuple[float, ...]  # by crane; a higher one draws more trucks
    limit: int  # of trucks assigned to one crane
    counts_assigned: bool  # rather than only the trucks that have arrived
    swaps: bool = False  # whether it takes jobs out of turn, within the swap window
    per_truck_s: float = 90.0  # what each truck that is bound for a block counts against it

    def compiled(self, terminal: Terminal) -> MchRule:
        jobs = job_count.py_func(terminal)  # type: ignore[attr-defined]
        candidates = jobs if self.swaps else terminal.cranes
        priorities, block_rule = np.array(self.priorities), BlockRule(float(self.per_truck_s))
        return MchRule(priorities, self.limit, self.counts_assigned, candidates, block_rule)

    def shifted(self, change: np.ndarray) -> "Mch":
        """The same heuristic, with `change` added to the cranes' priorities."""
        return replace(self, priorities=tuple((self.priorities + change).tolist()))
