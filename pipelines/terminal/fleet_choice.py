"""Choose the smallest fleet that is proved to reach a target, on draws that are never reported."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from cluster import Pool
from pipelines.console import progress
from pipelines.terminal.catalogue import Catalogue
from pipelines.terminal.checks import run_checked
from pipelines.terminal.targets import Fleet, Target
from sim.terminal import DispatchPolicy, Problem
from sim.terminal.engine.model import ShiftBatch

RISK = 0.05  # the chance of naming a fleet that falls short of the target
FIRST_ROUND = 12  # draws; each further round doubles their number
LARGEST_PART = 100  # draws that a worker gets at a time


class FleetTrials:
    """Plays one policy with any number of trucks. Within a split, all meet the same shifts."""

    def __init__(self, problem: Problem, policy: str, seed: int, pool: Pool) -> None:
        self.problem, self._name, self._seed, self._pool = problem, policy, seed, pool
        self._policies: dict[int, DispatchPolicy] = {}  # since `mch` is tuned for each size

    def measure(self, trucks: int, split: str, count: int) -> Fleet:
        return Fleet.of(self.play(trucks, split, 0, count), self.problem.terminal)

    def play(self, trucks: int, split: str, first: int, end: int) -> np.ndarray:
        """The outcomes of the split's draws from `first` up to `end`."""
        problem = self.problem.with_trucks(trucks)
        if trucks not in self._policies:
            self._policies[trucks] = Catalogue(problem, self._seed)[self._name]

        def shifts(start: int, stop: int) -> ShiftBatch:
            drawn = self.problem.replay(stop - start, self._seed, split, start)
            return replace(drawn, terminal=problem.terminal)

        count = end - first
        parts = max(min(count, self._pool.workers), math.ceil(count / LARGEST_PART))
        spans = pairwise(np.linspace(first, end, parts + 1).astype(int).tolist())
        jobs = (shifts(*span) for span in spans)
        return np.concatenate(self._pool.map(_play, jobs, self._policies[trucks]))


def _play(instances: ShiftBatch, policy: DispatchPolicy) -> np.ndarray:
    return run_checked(policy, instances)


@dataclass(frozen=True)
class Choice:
    trucks: int | None = None  # None if no fleet was proved to be enough
    draws: int = 0  # how many a proof takes, or 0 where nothing is drawn
    tried: Sequence[int] = ()


def choose_fleet(trials: FleetTrials, sizes: Sequence[int], target: Target, count: int) -> Choice:
    """Try `sizes` upwards until one is enough, and then each size in the step below that one.

    Of many fleets that fall a little short, one may pass by luck. So the risk is divided among all
    the sizes in the range (Bonferroni's correction), which holds whichever of them are tried.
    """
    draws = 0 if trials.problem.all_times_known else target.proof_draws(count)
    risk = RISK / (sizes[-1] - sizes[0] + 1)
    tried: list[int] = []

    def first_enough(title: str, candidates: Sequence[int]) -> int | None:
        with progress(title, len(candidates)) as update:
            for done, trucks in enumerate(candidates):
                update(done, f"{trucks} trucks")
                tried.append(trucks)
                if _is_enough(trials, trucks, target, draws, risk):
                    return trucks
        return None

    enough = first_enough("Choosing a fleet", sizes)
    if enough is None:
        return Choice(None, draws, tried)
    too_few = max((size for size in sizes if size < enough), default=enough)
    smaller = first_enough("Trying smaller fleets", range(too_few + 1, enough))
    return Choice(smaller or enough, draws, tried)


def _is_enough(trials: FleetTrials, trucks: int, target: Target, draws: int, risk: float) -> bool:
    """Play the draws in rounds, and stop early once the fleet cannot pass (futility stopping)."""
    if not draws:
        return target.is_met_in(trials.measure(trucks, "test", 1))
    terminal = trials.problem.terminal
    outcomes = trials.play(trucks, "validation", 0, FIRST_ROUND)
    while len(outcomes) < draws:
        if target.is_hopeless(outcomes, terminal, draws, risk):
            return False
        done = len(outcomes)
        more = trials.play(trucks, "validation", done, min(2 * done, draws))
        outcomes = np.concatenate([outcomes, more])
    return target.is_proved(outcomes, terminal, risk)
