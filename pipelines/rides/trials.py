"""Policies on the same days."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cluster import Pool
from pipelines.results import Results
from pipelines.rides.policies import Playable
from pipelines.rides.simulation import checked_log
from pipelines.trials import Trials
from sim.rides.demand import Split
from sim.rides.model import NOBODY, Outcome
from sim.rides.problem import DayName, Problem

Entrants = Mapping[str, Sequence[Playable]]  # a learner enters one policy for each training seed

HOURS = 24


@dataclass(frozen=True)
class Game:
    """One policy on one day."""

    method: str
    training_seed: int
    policy: Playable
    day: DayName


def games_of(entrants: Entrants, days: Sequence[DayName]) -> list[Game]:
    return [
        Game(method, training_seed, policy, day)
        for method, policies in entrants.items()
        for training_seed, policy in enumerate(policies)
        for day in days
    ]


class DayTrials(Trials):
    """A record has a game's outcome and seconds, and its counts by hour and by zone."""

    def __init__(
        self, problem: Problem, games: Sequence[Game], seed: int, split: Split = "test"
    ) -> None:
        self.problem, self.games, self.seed, self.split = problem, games, seed, split
        self.dataset = f"{'rides' if split == 'test' else split} with {problem.vehicles} vehicles"
        self._counts: dict[str, list[dict[str, np.ndarray]]] = {}

    @property
    def size(self) -> int:
        return len(self.games)

    def run(self, pool: Pool, done: list[Any]) -> Iterator[Any]:
        return pool.stream(play, self.games[len(done) :], self.problem, self.seed, self.split)

    def rows(self, number: int, record: Any) -> Results:
        game, (values, seconds, counts) = self.games[number], record
        if self.problem.is_whole(game.day):
            self._counts.setdefault(game.method, []).append(counts)
        outcome = Outcome(*values)
        return Results.of(
            dataset=self.dataset,
            method=game.method,
            seed=game.training_seed,
            instance=game.day if isinstance(game.day, int) else str(game.day),
            cost=-outcome.profit,
            feasible=True,  # a log that the checker refuses ends the run
            seconds=seconds,
            **outcome._asdict(),
        )

    def mean(self, method: str, count: str) -> np.ndarray:
        """Of a whole day, once the games are played."""
        return np.mean([each[count] for each in self._counts[method]], axis=0)


def play(
    game: Game, problem: Problem, seed: int, split: Split = "test"
) -> tuple[Outcome, float, dict[str, np.ndarray]]:
    day, started_s = problem.named_day(game.day, seed, split), time.perf_counter()
    log = checked_log(game.policy, day)
    seconds = time.perf_counter() - started_s
    requests, served = day.requests, log.rides["vehicle"] != NOBODY
    hour = (requests["requested_s"] // 3600).astype(int)
    wait_s = log.rides["pickup_s"] - requests["requested_s"]
    counts = {
        "requests": np.bincount(hour, minlength=HOURS),
        "served": np.bincount(hour[served], minlength=HOURS),
        "wait_s": np.bincount(hour[served], wait_s[served], HOURS),
        "lost": np.bincount(requests["origin_zone"][~served], minlength=day.city.zones),
    }
    return Outcome.of(day, log), seconds, counts


def overall(days: Results) -> Outcome:
    """Of one method: sums over its days, and shares and waits over all their riders."""
    requests, seeds = days["requests"], len(set(days["seed"].tolist()))
    served = requests * days["served_pct"]
    return Outcome(
        requests=int(requests.sum()) // seeds,
        served_pct=float(served.sum() / requests.sum()),
        profit=float(days["profit"].sum() / seeds),
        mean_wait_s=float(served @ days["mean_wait_s"] / max(served.sum(), 1)),
        empty_km=float(days["empty_km"].sum() / seeds),
        long_served_pct=float(np.average(days["long_served_pct"], weights=requests)),
    )
