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
from rl.search.population import Population, Workers
from rl.search.searcher import Searcher
from rl.search.stop import Budget
from sim.search import SearchProblem

ROUNDS = 100
CULLS = 20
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

    interrupted = run_on_threads(Population(searchers), on_progress)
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


def run_on_threads(population: Population, on_progress: OnProgress) -> bool:
    """Spend the searchers' budgets. Returns whether Ctrl-C cut that short."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(population.searchers)) as threads:
        try:
            run_rounds(population, threads, ROUNDS, on_progress, stop.is_set)
        except KeyboardInterrupt:
            stop.set()
    return stop.is_set()


def run_rounds(
    population: Population,
    workers: Workers,
    rounds: int,
    on_progress: OnProgress,
    stopped: Callable[[], bool] = bool,
) -> None:
    """Cut the budget into equal rounds. After each, the chains wait for each other and report."""
    for round_ in range(1, rounds + 1):
        population.run_until(round_ / rounds, workers, stopped)
        best = min(searcher.rank for searcher in population.searchers)
        on_progress(round_ / rounds, None if best.invalid else best.cost)
        if any(searcher.is_done for searcher in population.searchers):
            break
        if round_ % max(1, rounds // CULLS) == 0:
            population.cull()


def _move_counts(searchers: Sequence[Searcher]) -> dict[str, dict[str, int]]:
    totals = np.sum([searcher.statistics.total for searcher in searchers], axis=0)
    return {
        move: {"tried": int(counts[TRIED]), "made": int(counts[MADE])}
        for move, counts in zip(searchers[0].shares, totals, strict=True)
    }
