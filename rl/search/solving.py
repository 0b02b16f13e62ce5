"""Solve one instance with several chains at once.

The chains run on threads, since the kernels release the GIL and Ray would take seconds to start.
"""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from cluster.resources import usable_cores
from data import random_seed
from rl.search.chain import MADE, TRIED
from rl.search.method import HyperHeuristic
from rl.search.population import Population
from rl.search.searcher import PERFECT, Searcher
from rl.search.stop import Budget
from sim.search import SearchProblem

ROUNDS = 100  # equal parts of the budget; after each, the chains wait for each other and report
ROUNDS_BETWEEN_CULLS = 5
QUENCH_STEPS_PER_VARIABLE = 2000  # after Ctrl-C
STEPS_IF_INFEASIBLE = 20_000_000  # to find a solution to show, once it is proven that none is valid

OnProgress = Callable[[float, float | None], None]


@dataclass(frozen=True)
class SearchResult:
    solution: np.ndarray
    cost: float
    feasible: bool
    cause: str | None  # why no solution is valid, if that can be shown
    steps: int  # of all chains together
    seconds: float
    interrupted: bool
    moves: dict[str, dict[str, int]]  # how often each kind of move was "tried" and "made"


def solve(
    problem: SearchProblem[Any],
    method: HyperHeuristic | str = "default",
    seed: int = 0,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    workers: int | None = None,
    on_progress: OnProgress = lambda progress, cost: None,
) -> SearchResult:
    """Search, and return the best solution found. Ctrl-C ends the search early, with a result.

    Args:
        method: The hyper-heuristic, or a name for `HyperHeuristic.named`.
        seconds: The budget of each chain in time. If neither this nor `steps` is given, it is a
            second for every ten variables, from 1 to 60.
        steps: The budget of each chain in proposed moves.
        workers: The number of chains. By default there is one for each core.
        on_progress: Is called with the share of the budget that is spent, and the least cost of a
            valid solution, or None while there is none.
    """
    if seconds is None and steps is None:
        seconds = float(np.clip(problem.size / 10, 1, 60))
    budget = Budget.checked({"seconds": seconds, "steps": steps})
    if isinstance(method, str):
        method = HyperHeuristic.named(method)
    acceptance = method.acceptance_rule()
    searchers = [
        Searcher(problem, method, acceptance, budget, random_seed(seed, "chain", chain))
        for chain in range(workers or usable_cores())
    ]
    has_valid_start = any(not searcher.rank.invalid for searcher in searchers)
    cause = problem.why_infeasible(has_valid_start)
    if cause:
        short_budget = Budget(steps=min(STEPS_IF_INFEASIBLE, int(budget.expected_steps)))
        searchers = [Searcher(problem, method, acceptance, short_budget, seed)]

    interrupted = _run_chains(searchers, on_progress)
    best = min(searchers, key=lambda searcher: searcher.rank)
    if interrupted:
        best.quench(QUENCH_STEPS_PER_VARIABLE * problem.size)
    return SearchResult(
        solution=best.chain.best,
        cost=best.rank.cost,
        feasible=not best.rank.invalid,
        cause=cause,
        steps=sum(searcher.clock.steps for searcher in searchers),
        seconds=time.monotonic() - best.clock.started,
        interrupted=interrupted,
        moves=_move_counts(searchers),
    )


def _run_chains(searchers: Sequence[Searcher], on_progress: OnProgress) -> bool:
    """Spend the searchers' budgets. Returns whether Ctrl-C cut that short."""
    population = Population(searchers)
    stop = threading.Event()
    with ThreadPoolExecutor(len(searchers)) as threads:
        try:
            for round_ in range(1, ROUNDS + 1):
                population.run_until(round_ / ROUNDS, threads, stop.is_set)
                best = min(searcher.rank for searcher in searchers)
                on_progress(round_ / ROUNDS, None if best.invalid else best.cost)
                if best == PERFECT:
                    break
                if round_ % ROUNDS_BETWEEN_CULLS == 0:
                    population.cull()
        except KeyboardInterrupt:
            stop.set()
    return stop.is_set()


def _move_counts(searchers: Sequence[Searcher]) -> dict[str, dict[str, int]]:
    totals = np.sum([searcher.statistics.total for searcher in searchers], axis=0)
    return {
        move: {"tried": int(counts[TRIED]), "made": int(counts[MADE])}
        for move, counts in zip(searchers[0].shares, totals, strict=True)
    }
