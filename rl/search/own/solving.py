"""Solve a user's problem with a chain on each worker.

Kernels release the GIL, so their chains run on threads. Plain Python needs processes: each round
sends the chains to a pool's workers and gets them back, so the best solution is always here too.
"""

import pickle
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cluster import Pool
from data import random_seed
from rl.search.accept import Acceptance
from rl.search.chain import EVALUATED, GAIN, IMPROVED, MADE, TRIED
from rl.search.control import Controller
from rl.search.method import HyperHeuristic
from rl.search.own.kernels import KernelSearcher
from rl.search.own.plain import PlainSearcher
from rl.search.own.searcher import OwnSearcher
from rl.search.population import Population
from rl.search.solving import (
    CULLS,
    QUENCH_STEPS_PER_VARIABLE,
    OnProgress,
    run_on_threads,
    run_rounds,
)
from rl.search.stop import Budget
from sim.search import OwnSearch, PlainSearch

ROUND_S = 1.0  # on a pool, at most; Ctrl-C loses the round that is under way


class MoveRecord(NamedTuple):
    """What one kind of move did, in all chains together."""

    tried: int
    possible: int  # tries that gave a solution of finite cost
    accepted: int
    improved: int  # moves that lowered the cost
    gain: float  # the sum of those improvements
    seconds: float | None  # None for kernels under a budget of steps, which are not timed


@dataclass(frozen=True)
class OwnResult:
    solution: Any
    cost: float
    start_cost: float
    steps: int  # of all chains together
    seconds: float
    chains: int
    interrupted: bool
    failure: str | None  # how the user's code failed, if that ended the search
    temperatures: tuple[float, float] | None  # the first and the last, if the pilot has ended
    moves: dict[str, MoveRecord]
    curve: list[tuple[float, float]]  # the seconds spent, and the best cost by then


def searcher_for(
    problem: OwnSearch[Any],
    method: HyperHeuristic,
    acceptance: Acceptance,
    budget: Budget,
    seed: int,
    controller: Controller | None = None,
) -> OwnSearcher:
    kind = PlainSearcher if isinstance(problem, PlainSearch) else KernelSearcher
    return kind(problem, method, acceptance, budget, seed, controller)


def solve(
    problem: OwnSearch[Any],
    method: HyperHeuristic,
    budget: Budget,
    seed: int,
    workers: Pool | int,
    on_progress: OnProgress = lambda progress, cost: None,
) -> OwnResult:
    """Search, and return the best solution, also after Ctrl-C or a failure of the user's code.

    `workers` is a pool, or a number of threads. Each gets a chain, with the whole budget.
    """
    chains = workers.workers if isinstance(workers, Pool) else workers
    acceptance, controller = method.acceptance_rule(), method.controller()
    if isinstance(workers, Pool):  # the workers load the user's file before the clocks start
        workers.map(_load, range(chains), problem)
    searchers = [
        searcher_for(
            problem, method, acceptance, budget, random_seed(seed, "chain", chain), controller
        )
        for chain in range(chains)
    ]
    started_s = time.monotonic()
    for searcher in searchers:
        searcher.clock.started = started_s
    start_cost = min(searcher.start_cost for searcher in searchers)
    population, curve = Population(searchers), [(0.0, start_cost)]

    def record(progress: float, cost: float | None) -> None:
        curve.append((time.monotonic() - started_s, start_cost if cost is None else cost))
        on_progress(progress, cost)

    if isinstance(workers, Pool):
        interrupted = _run_on_pool(population, workers, budget, record)
    else:
        interrupted = run_on_threads(population, record)
    searchers = [each for each in population.searchers if isinstance(each, OwnSearcher)]
    winner = min(searchers, key=lambda searcher: searcher.rank)
    if interrupted:
        winner.quench(QUENCH_STEPS_PER_VARIABLE * problem.size)
    solution, cost = min((each.best() for each in searchers), key=lambda best: best[1])
    seconds = time.monotonic() - started_s
    return OwnResult(
        solution=solution,
        cost=cost,
        start_cost=start_cost,
        steps=sum(searcher.clock.steps for searcher in searchers),
        seconds=seconds,
        chains=chains,
        interrupted=interrupted,
        failure=next((each.failure for each in searchers if each.failure), None),
        temperatures=winner.temperatures(method.heat),
        moves=_move_records(searchers),
        curve=[*((at_s, max(best, cost)) for at_s, best in curve), (seconds, cost)],
    )


def _load(_: int, problem: OwnSearch[Any]) -> None:
    """Unpickling the problem does the work. The wait lets every worker get one such task."""
    time.sleep(0.1)


def _run_on_pool(population: Population, pool: Pool, budget: Budget, record: OnProgress) -> bool:
    """Returns whether Ctrl-C cut the search short."""
    rounds = max(CULLS, int((budget.seconds or 0) / ROUND_S))
    try:
        run_rounds(population, _Copying(pool), rounds, record)
    except KeyboardInterrupt:
        return True
    return False


@dataclass(frozen=True)
class _Copying:
    """A pool whose items and results travel as bytes, since Ray would make arrays read-only."""

    pool: Pool

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        from ray import cloudpickle

        results = self.pool.map(_on_copy, [cloudpickle.dumps(item) for item in items], function)
        return [pickle.loads(result) for result in results]


def _on_copy(item: bytes, function: Callable[[Any], Any]) -> bytes:
    from ray import cloudpickle

    return bytes(cloudpickle.dumps(function(pickle.loads(item))))


def _move_records(searchers: list[OwnSearcher]) -> dict[str, MoveRecord]:
    totals = np.sum([searcher.statistics.total for searcher in searchers], axis=0)
    seconds = np.sum([searcher.seconds_by_move for searcher in searchers], axis=0)
    return {
        move: MoveRecord(
            tried=int(counts[TRIED]),
            possible=int(counts[EVALUATED]),
            accepted=int(counts[MADE]),
            improved=int(counts[IMPROVED]),
            gain=float(counts[GAIN]),
            seconds=float(spent_s) if seconds.any() else None,
        )
        for move, counts, spent_s in zip(searchers[0].shares, totals, seconds, strict=True)
    }
