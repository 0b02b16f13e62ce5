"""Search for the fewest vehicles, the smallest shifts or the fewest plugs that serve enough riders.

Every size plays the same days. Where there are many, the search first runs on a few of them, and
then only has to correct that answer on all.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from cluster import Pool
from data import NoResultError
from pipelines.console import ProgressUpdate
from pipelines.results import Results
from pipelines.rides.tallies import Row, as_results, overall, played_row
from sim.rides.model import MAX_VEHICLES
from sim.rides.policies import RidePolicy
from sim.rides.problem import DayName, Problem

Sought = Literal["vehicles", "plugs"]

RIDES_PER_HOUR = 4  # that a busy vehicle makes; this gives the search its first guess
LEAST_GAIN_PCT = 0.05  # the search gives up if doubling the size serves fewer more riders
PRECISION = 0.005  # the search ends within this share of the size
ROUGH_PRECISION = 0.04  # for an answer that is only a first guess
SAMPLED_DAYS = 3
USUAL_TRIES = 9, 4  # of one size, from a wild guess and from a close one; for the time left


class OutOfReachError(NoResultError):
    def __init__(self, size: int, served_pct: float, has_stalled: bool) -> None:
        super().__init__(f"{size:,} serve {served_pct:.2f}%")
        self.size, self.served_pct, self.has_stalled = size, served_pct, has_stalled


def smallest(
    served_with: Callable[[int], float],
    target: float,
    guess: int,
    step: float,
    precision: float,
    lowest: int = 1,
) -> int:
    """The smallest size that serves the target, if service grows with size.

    Steps away from the guess begin at the share `step` of it, and double until the answer is
    bracketed. Then the bracket is cut where a straight line meets the target.
    """
    low = high = guess
    while served_with(high) < target:
        has_stalled = high >= 2 * low and served_with(high) < served_with(low) + LEAST_GAIN_PCT
        if (has_stalled and served_with(high) > 0) or high == MAX_VEHICLES:
            raise OutOfReachError(high, served_with(high), has_stalled)
        low, high = high, min(max(round(high * (1 + step)), high + 1), MAX_VEHICLES)
        step = min(2 * step, 1.0)
    while served_with(low) >= target:
        if low == lowest:
            return low
        low, high = max(min(round(low / (1 + step)), low - 1), lowest), low
        step = min(2 * step, 1.0)
    while high - low > max(1, precision * high):
        share = (target - served_with(low)) / (served_with(high) - served_with(low))
        middle = int(
            np.clip(round(low + np.clip(share, 0.25, 0.75) * (high - low)), low + 1, high - 1)
        )
        if served_with(middle) >= target:
            high = middle
        else:
            low = middle
    return high


@dataclass
class Search:
    """It remembers each problem that it has played, so that no day is played twice."""

    policy: RidePolicy
    target_pct: float
    sought: Sought
    days: Sequence[DayName]
    pool: Pool
    seed: int
    show: ProgressUpdate  # of a bar that runs to 100
    tried: dict[object, tuple[Problem, dict[DayName, Row]]] = field(default_factory=dict)
    _started_s: float = field(default_factory=time.monotonic)
    _days_played: int = 0
    _days_expected: int = 0

    @property
    def sample(self) -> Sequence[DayName]:
        if len(self.days) < 2 * SAMPLED_DAYS:
            return self.days
        spread = (np.arange(SAMPLED_DAYS) + 0.5) * len(self.days) / SAMPLED_DAYS
        return [self.days[index] for index in spread.astype(int)]

    def size_of(self, problem: Problem) -> int:
        if self.sought == "plugs" and problem.chargers:
            return int(problem.chargers.plugs.sum())
        return problem.vehicles

    def smallest_problem(self, problem: Problem) -> Problem:
        is_sampled = self.sample is not self.days
        searches = 1 + (len(problem.shifts) if self._sizes_shifts(problem) else 0)
        wild, close = USUAL_TRIES
        self._days_expected = searches * (
            wild * len(self.sample) + is_sampled * close * len(self.days)
        )
        if self.sought == "vehicles":
            problem = self._first_guess(problem)
        if not is_sampled:
            return self._resized(problem, self.days, 1.0, PRECISION)
        try:
            problem = self._resized(problem, self.sample, 1.0, ROUGH_PRECISION)
        except OutOfReachError as error:  # which all the days together must confirm
            return self._resized(
                self._scaled(problem, error.size // 2 or 1), self.days, 1.0, PRECISION
            )
        return self._resized(problem, self.days, ROUGH_PRECISION, PRECISION)

    def vehicles_with_patience(self, found: Problem, patience_s: float) -> int:
        """Roughly how many vehicles would do if riders waited that long."""
        patient = replace(found, rules=found.rules.override(patience_s=patience_s))
        self._days_expected = self._days_played + USUAL_TRIES[1] * len(self.sample)
        return self._smallest_scale(patient, self.sample, 1.0, 2 * ROUGH_PRECISION).vehicles

    def played(self, problem: Problem, days: Sequence[DayName]) -> Results:
        key = problem.shifts, self.size_of(problem), problem.rules.patience_s
        _, rows = self.tried.setdefault(key, (problem, {}))
        missing = [day for day in days if day not in rows]
        new_rows = self.pool.stream(_play, missing, problem, self.policy, self.seed)
        for day, row in zip(missing, new_rows, strict=True):
            rows[day] = row
            self._count_day(problem, len(days))
        return as_results([rows[day] for day in days])

    def _served_pct(self, problem: Problem, days: Sequence[DayName]) -> float:
        """Where shifts are sized, it is the share in the worst one, so that none is starved."""
        if not problem.vehicles:
            return 0.0
        results = self.played(problem, days)
        if not self._sizes_shifts(problem):
            return overall(results).served_pct
        requests, served = (results[f"{each}_by_shift"].sum(0) for each in ("requests", "served"))
        return float((100 * served[requests > 0] / requests[requests > 0]).min(initial=100))

    def _sizes_shifts(self, problem: Problem) -> bool:
        return self.sought == "vehicles" and problem.has_shifts

    def _resized(
        self, problem: Problem, days: Sequence[DayName], step: float, precision: float
    ) -> Problem:
        """Scale the whole until it is just enough. Then shrink each shift, the longest first."""
        if not self._sizes_shifts(problem):
            return self._smallest_scale(problem, days, step, precision)
        problem = self._smallest_scale(problem, days, step, ROUGH_PRECISION)
        for index in np.argsort([-shift.hours for shift in problem.shifts], kind="stable"):
            change = partial(_with_shift_size, problem, int(index))
            size = problem.shifts[index].vehicles
            problem = self._smallest(change, size, days, min(step, 0.25), precision, lowest=0)
        return problem

    def _smallest_scale(
        self, problem: Problem, days: Sequence[DayName], step: float, precision: float
    ) -> Problem:
        change = partial(self._scaled, problem)
        return self._smallest(change, self.size_of(problem), days, step, precision, lowest=1)

    def _smallest(
        self,
        change: Callable[[int], Problem],
        guess: int,
        days: Sequence[DayName],
        step: float,
        precision: float,
        lowest: int,
    ) -> Problem:
        def served_with(size: int) -> float:
            return self._served_pct(change(size), days)

        return change(smallest(served_with, self.target_pct, guess, step, precision, lowest))

    def _scaled(self, problem: Problem, size: int) -> Problem:
        if self.sought == "plugs":
            # From the user's own stations, since a small number of plugs leaves some of them out.
            first, _ = next(iter(self.tried.values()), (problem, None))
            return first.with_plugs(size)
        return problem.with_vehicles(size)

    def _first_guess(self, problem: Problem) -> Problem:
        """For each shift, the vehicles that its busiest hour would keep busy."""
        requested_s = problem.named_day(self.sample[0], self.seed).requests["requested_s"]
        hour = (requested_s // 3600).astype(int)
        busiest = [
            np.bincount(hour[each.covers(requested_s)]).max(initial=0) for each in problem.shifts
        ]
        sizes = np.clip(np.divide(busiest, RIDES_PER_HOUR), 1, MAX_VEHICLES // len(busiest))
        return problem.with_shift_sizes(sizes.astype(int).tolist())

    def _count_day(self, problem: Problem, days_per_try: int) -> None:
        self._days_played += 1
        self._days_expected = max(self._days_expected, self._days_played + days_per_try // 2 + 1)
        share = self._days_played / self._days_expected
        left_s = (time.monotonic() - self._started_s) * (1 / share - 1)
        size = f"{self.size_of(problem):,} {self.sought}"
        self.show(int(100 * share), f"trying {size}; about {left_s:.0f} s left")


def _with_shift_size(problem: Problem, index: int, size: int) -> Problem:
    sizes = [shift.vehicles for shift in problem.shifts]
    sizes[index] = size
    return problem.with_shift_sizes(sizes)


def _play(day: DayName, problem: Problem, policy: RidePolicy, seed: int) -> Row:
    return played_row(problem, policy, problem.named_day(day, seed))
