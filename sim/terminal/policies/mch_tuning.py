"""Fit the baseline to the terminal at hand."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Protocol

import numpy as np

from data import InputError
from sim.terminal.engine.metrics import cost_s
from sim.terminal.engine.model import DESTINATION, ShiftBatch, Terminal
from sim.terminal.policies.mch import Mch

PRIORITIES = (-16.0, -6.0, -4.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0)
LOADING_EXTRAS = (0.0, 1.5, 3.0)  # a loading crane's trucks are longer on their way
PRIORITY_STEPS = (1.0, 0.5)  # of the coordinate search
PER_TRUCK_S = (0.0, 5.0, 10.0, 20.0, 30.0, 45.0, 60.0, 90.0, 150.0)  # in the choice of a block
FINALISTS = 24  # the points of the grid that meet every instance
TUNING_TASKS = 15_000  # about how many tasks the instances have in all
MAX_WORK_BY_CRANE = 1e8  # jobs times cranes squared; past it, cranes are not adjusted one by one


class TunableProblem(Protocol):
    """What tuning needs of a `Problem`."""

    @property
    def terminal(self) -> Terminal: ...

    def draw(self, split: str, count: int, seed: int = 0) -> ShiftBatch: ...


def tune_mch(problem: TunableProblem, seed: int = 0) -> Mch:
    """Fit the parameters that the thesis leaves open to this layout and fleet, on drawn shifts.

    A grid of settings is screened on a few shifts, and its best points then play them all. A
    coordinate search improves the priorities of the two best: all together, those of the loading
    cranes, and then crane by crane. Any rule for blocks is tuned before and after that.
    """
    terminal = problem.terminal
    if not terminal.quay_jobs:
        raise InputError("mch is tuned on the quay cranes' tasks, and there are none yet")
    count = int(np.clip(TUNING_TASKS // len(terminal.routes), 1, 200))
    instances = problem.draw("tuning", count, seed)
    few = instances.part(slice(1 + count // 8))
    working = np.flatnonzero(np.diff(terminal.queue_start))
    loading = np.zeros(terminal.cranes)
    loading[working] = terminal.routes[terminal.queue_start[working], DESTINATION] == working
    directions = [np.ones(terminal.cranes), loading]
    if len(terminal.routes) * len(working) ** 2 <= MAX_WORK_BY_CRANE:
        directions += list(np.eye(terminal.cranes)[working])

    def cost(mch: Mch, on: ShiftBatch = instances) -> float:
        return cost_s(mch.run(on), terminal).mean()

    full_cost = cache(cost)

    def with_best_block_rule(mch: Mch) -> Mch:
        if not len(terminal.allowed):
            return mch
        return min((replace(mch, per_truck_s=each) for each in PER_TRUCK_S), key=full_cost)

    def adjusted(mch: Mch) -> Mch:
        mch = with_best_block_rule(mch)
        for step, direction in product(PRIORITY_STEPS, directions):
            raised, lowered = mch.shifted(step * direction), mch.shifted(-step * direction)
            mch = min(mch, raised, lowered, key=full_cost)
        return with_best_block_rule(mch)

    grid = list(_grid(terminal.trucks, len(working), loading))
    if terminal.swap_window:
        grid += [replace(mch, swaps=True) for mch in grid]
    finalists = sorted(grid, key=lambda mch: cost(mch, few))[:FINALISTS]
    return min(map(adjusted, sorted(finalists, key=full_cost)[:2]), key=full_cost)


def _grid(trucks: int, cranes: int, loading: np.ndarray) -> Iterator[Mch]:
    limits = sorted({max(1, round(trucks / cranes) + step) for step in (-1, 0, 1, 2)} | {trucks})
    for base, extra, limit, assigned in product(PRIORITIES, LOADING_EXTRAS, limits, (True, False)):
        yield Mch(tuple((base + extra * loading).tolist()), limit, assigned)
