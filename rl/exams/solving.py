"""Several chains side by side, on threads, which start at once where Ray would take seconds."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from cluster.resources import usable_cores
from data import random_seed
from rl.exams.budget import Budget
from rl.exams.method import Method
from rl.exams.searcher import Searcher
from sim.exams import ExamProblem, Timetable, check
from sim.exams.causes import find_cause
from sim.exams.model import allowed_periods, build_model

LEGS = 100
LEGS_BETWEEN_MEETINGS = 5
QUENCH_STEPS_PER_EXAM = 2000
HOPELESS_STEPS = 20_000_000  # for the best attempt, once it is proven that none is valid


@dataclass(frozen=True)
class Solution:
    timetable: Timetable
    cause: str | None  # why no timetable is valid, if that can be shown
    steps: int
    seconds: float
    interrupted: bool
    moves: dict[str, dict[str, int]]

    def summary(self) -> dict[str, Any]:
        return self.timetable.summary() | {k: v for k, v in vars(self).items() if k != "timetable"}


def solve(
    problem: ExamProblem,
    method: Method | str = "default",
    seed: int = 0,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    workers: int | None = None,
    on_progress: Callable[[float, float | None], None] = lambda progress, cost: None,
) -> Solution:
    """The best timetable found, also after Ctrl-C. By default, ten exams get a second, up to 60."""
    if seconds is None and steps is None:
        seconds = float(np.clip(len(problem.exams) / 10, 1, 60))
    budget = Budget.checked({"seconds": seconds, "steps": steps})
    method = Method.named(method) if isinstance(method, str) else method
    model, acceptance = build_model(problem), method.acceptance_rule()
    cause, stop = None, threading.Event()
    searchers = [
        Searcher(model, method, acceptance, budget, random_seed(seed, "chain", chain))
        for chain in range(workers or usable_cores())
    ]
    looks_hopeless = (
        all(each.rank[0] for each in searchers) or not allowed_periods(problem).any(1).all()
    )
    if looks_hopeless and (cause := find_cause(problem)):
        steps = min(HOPELESS_STEPS, int(budget.expected_steps))
        searchers = [Searcher(model, method, acceptance, Budget(steps=steps), seed)]
    with ThreadPoolExecutor(len(searchers)) as threads:
        try:
            for leg in range(1, LEGS + 1):
                list(
                    threads.map(
                        lambda each, end=leg / LEGS: each.run_until(end, stop.is_set), searchers
                    )
                )
                invalid, points = min(searcher.rank for searcher in searchers)
                on_progress(leg / LEGS, None if invalid else problem.cost(points))
                if (invalid, points) == (False, 0):
                    break
                if leg % LEGS_BETWEEN_MEETINGS == 0:
                    _follow_the_leaders(searchers)
        except KeyboardInterrupt:
            stop.set()
    best = min(searchers, key=lambda searcher: searcher.rank)
    if stop.is_set():
        best.quench(QUENCH_STEPS_PER_EXAM * len(problem.exams))
    uses = np.sum([searcher.chain.uses for searcher in searchers], 0).tolist()
    return Solution(
        timetable=check(problem, best.chain.best.tolist()),
        cause=cause,
        steps=sum(searcher.clock.steps for searcher in searchers),
        seconds=time.monotonic() - best.clock.started,
        interrupted=stop.is_set(),
        moves={
            move: {"tried": a, "made": b} for move, (a, b) in zip(method.moves, uses, strict=False)
        },
    )


def _follow_the_leaders(searchers: Sequence[Searcher]) -> None:
    """The worse half of the chains go on from the timetables of the better half."""
    ranked = sorted(searchers, key=lambda searcher: (searcher.rank[0], searcher.cost))
    for leader, follower in zip(ranked[: len(ranked) // 2], reversed(ranked), strict=False):
        follower.follow(leader)
