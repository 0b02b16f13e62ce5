"""The manually crafted heuristic (thesis algorithm 7), and its tuning."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from data import InputError
from data.compiled import inner_kernel
from sim.terminal.episodes import rule
from sim.terminal.features import Queue, describe, survey
from sim.terminal.metrics import cost_s
from sim.terminal.model import DESTINATION, Instances, Terminal
from sim.terminal.policies.base import Policy
from sim.terminal.problem import Problem
from sim.terminal.state import NONE, State, remaining

OVER_LIMIT = 200_000.0
PRIORITIES = (-16.0, -6.0, -4.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0)
LOADING_EXTRAS = (0.0, 1.5, 3.0)  # a loading crane's trucks are longer on their way
PRIORITY_STEPS = (1.0, 0.5)
FINALISTS = 24
TUNING_TASKS = 15_000  # simulated for each candidate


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


def tune_mch(problem: Problem, seed: int = 0) -> Mch:
    """Fit what the thesis leaves open to this layout and fleet, on drawn service times.

    A grid is screened on a few instances, and its best points meet them all. Then the priorities
    of the two best are adjusted: together, for the loading cranes, and crane by crane.
    """
    terminal = problem.terminal
    if not len(terminal.routes):
        raise InputError("mch is tuned on the tasks, and there are none yet")
    count = int(np.clip(TUNING_TASKS // len(terminal.routes), 1, 200))
    instances = problem.draw("tuning", count, seed)
    few = instances.part(slice(1 + count // 8))
    working = np.flatnonzero(np.diff(terminal.queue_start))
    loading = np.zeros(terminal.cranes)
    loading[working] = terminal.routes[terminal.queue_start[working], DESTINATION] == working
    directions = [np.ones(terminal.cranes), loading, *np.eye(terminal.cranes)[working]]

    def cost(mch: Mch, on: Instances = instances) -> float:
        return cost_s(mch.run(on), terminal).mean()

    full_cost = cache(cost)

    def adjusted(mch: Mch) -> Mch:
        for step, direction in product(PRIORITY_STEPS, directions):
            mch = min(mch, *(mch.shifted(s * direction) for s in (step, -step)), key=full_cost)
        return mch

    grid = _grid(terminal.trucks, len(working), loading)
    finalists = sorted(grid, key=lambda mch: cost(mch, few))[:FINALISTS]
    return min(map(adjusted, sorted(finalists, key=full_cost)[:2]), key=full_cost)


def _grid(trucks: int, cranes: int, loading: np.ndarray) -> Iterator[Mch]:
    limits = sorted({max(1, round(trucks / cranes) + step) for step in (-1, 0, 1, 2)} | {trucks})
    for base, extra, limit, assigned in product(PRIORITIES, LOADING_EXTRAS, limits, (True, False)):
        yield Mch(tuple((base + extra * loading).tolist()), limit, assigned)
