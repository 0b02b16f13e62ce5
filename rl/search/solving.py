"""Several chains side by side, on threads, which start at once where Ray would take seconds."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from cluster.resources import usable_cores
from data import random_seed
from rl.search.chain import MADE, TRIED
from rl.search.method import Method
from rl.search.population import Population
from rl.search.searcher import Searcher
from rl.search.stop import Budget
from sim.search import SearchProblem

LEGS = 100
LEGS_BETWEEN_CULLS = 5
QUENCH_STEPS_PER_THING = 2000
HOPELESS_STEPS = 20_000_000  # for the best attempt, once it is proven that none is valid


@dataclass(frozen=True)
class Result:
    solution: np.ndarray
    cost: float
    feasible: bool
    cause: str | None  # why no solution is valid, if that can be shown
    steps: int
    seconds: float
    interrupted: bool
    moves: dict[str, dict[str, int]]


def solve(
    problem: SearchProblem[Any],
    method: Method | str = "default",
    seed: int = 0,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    workers: int | None = None,
    on_progress: Callable[[float, float | None], None] = lambda progress, cost: None,
) -> Result:
    """The best solution found, also after Ctrl-C.

    Each of `workers` chains, by default one a core, has the `seconds` or `steps`. With neither, it
    has a second for every ten things to place, up to 60. `on_progress` is given the share of the
    budget that is spent, and the least cost of a valid solution, if there is one yet.
    """
    if seconds is None and steps is None:
        seconds = float(np.clip(problem.size / 10, 1, 60))
    budget = Budget.checked({"seconds": seconds, "steps": steps})
    method = Method.named(method) if isinstance(method, str) else method
    acceptance, stop = method.acceptance_rule(), threading.Event()
    searchers = [
        Searcher(problem, method, acceptance, budget, random_seed(seed, "chain", chain))
        for chain in range(workers or usable_cores())
    ]
    if cause := problem.why_infeasible(not all(each.rank[0] for each in searchers)):
        steps = min(HOPELESS_STEPS, int(budget.expected_steps))
        searchers = [Searcher(problem, method, acceptance, Budget(steps=steps), seed)]
    population = Population(searchers)
    with ThreadPoolExecutor(len(searchers)) as threads:
        try:
            for leg in range(1, LEGS + 1):
                population.run_until(leg / LEGS, threads, stop.is_set)
                invalid, cost = min(searcher.rank for searcher in searchers)
                on_progress(leg / LEGS, None if invalid else cost)
                if (invalid, cost) == (False, 0):
                    break
                if leg % LEGS_BETWEEN_CULLS == 0:
                    population.cull()
        except KeyboardInterrupt:
            stop.set()
    best = min(searchers, key=lambda searcher: searcher.rank)
    if stop.is_set():
        best.quench(QUENCH_STEPS_PER_THING * problem.size)
    uses = (
        np.sum([each.ledger.total for each in searchers], 0)[:, [TRIED, MADE]].astype(int).tolist()
    )
    return Result(
        solution=best.chain.best,
        cost=best.rank[1],
        feasible=not best.rank[0],
        cause=cause,
        steps=sum(searcher.clock.steps for searcher in searchers),
        seconds=time.monotonic() - best.clock.started,
        interrupted=stop.is_set(),
        moves={
            move: {"tried": a, "made": b} for move, (a, b) in zip(best.shares, uses, strict=True)
        },
    )
