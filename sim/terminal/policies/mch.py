"""The manually crafted heuristic (thesis algorithm 7), and its tuning."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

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
LOADING_EXTRAS = (0.0, 1.0, 2.5)  # a loading crane's trucks are longer on their way
PRIORITY_STEPS = (1.0, 0.5)
FINALISTS = 16
TUNING_TASKS = 20_000  # simulated for each candidate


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


def tune_mch(problem: Problem, seed: int = 0) -> Mch:
    """Fit what the thesis leaves open to this layout and fleet, on drawn service times.

    A grid is screened on a few instances. Its best points meet all the instances, and then the
    winner's priorities are adjusted crane by crane.
    """
    terminal = problem.terminal
    count = int(np.clip(TUNING_TASKS // len(terminal.routes), 1, 200))
    instances = problem.draw("tuning", count, seed)
    few = instances.part(slice(1 + count // 8))
    working = np.flatnonzero(np.diff(terminal.queue_start))

    def cost(mch: Mch, on: Instances = instances) -> float:
        return cost_s(mch.run(on), len(working)).mean()

    finalists = sorted(_grid(terminal, working), key=lambda mch: cost(mch, few))[:FINALISTS]
    full_cost = cache(cost)
    best = min(finalists, key=full_cost)
    for step, crane in product(PRIORITY_STEPS, working):
        change = step * (np.arange(terminal.cranes) == crane)
        nearby = (tuple((best.priorities + sign * change).tolist()) for sign in (1, -1))
        best = min(best, *(replace(best, priorities=each) for each in nearby), key=full_cost)
    return best


def _grid(terminal: Terminal, working: np.ndarray) -> Iterator[Mch]:
    loading = np.zeros(terminal.cranes)
    loading[working] = terminal.routes[terminal.queue_start[working], DESTINATION] == working
    share = round(terminal.trucks / len(working))
    limits = sorted({max(1, share + step) for step in (-1, 0, 1, 2)} | {terminal.trucks})
    for base, extra, limit, assigned in product(PRIORITIES, LOADING_EXTRAS, limits, (True, False)):
        yield Mch(tuple((base + extra * loading).tolist()), limit, assigned)
