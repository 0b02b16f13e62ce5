"""Policies on the same days."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.results import Results
from pipelines.rides.policies import RidePolicy, policy_named
from pipelines.rides.simulation import checked_log
from pipelines.study.experiment import Batch, Columns, Experiment, Split
from pipelines.study.training import Trained
from sim.rides.model import NOBODY, Outcome
from sim.rides.problem import DayName, Problem
from sim.rides.training.objective import OBJECTIVE

HOURS = 24
VALIDATION_DAYS = 3
NEVER_CHOSEN = ("pgn",)  # it is `nearest`, solved slowly and inexactly

# Where baselines are tuned on other days of the same file, each day has a policy of its own.
Method = RidePolicy | Mapping[DayName, RidePolicy]


@dataclass
class RidesExperiment(Experiment[Method, tuple[Split, DayName]]):
    problem: Problem
    policies: Mapping[str, Method]  # those that do not train, the baseline first
    days: Sequence[DayName]  # of the test
    seed: int

    objective = OBJECTIVE

    def __post_init__(self) -> None:
        self.name = f"rides with {self.problem.vehicles} vehicles"

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[Method]]:
        """Trained policies are read back from their files, so what is tested is what is shipped."""
        methods = {name: [policy] for name, policy in self.policies.items()}
        for each in trained:
            methods.setdefault(each.name, []).append(policy_named(str(each.path), self.problem))
        return methods

    def batches(self, split: Split, parts: int) -> list[Batch[tuple[Split, DayName]]]:
        days = self.days if split == "test" else range(VALIDATION_DAYS)
        return [Batch([day] if isinstance(day, int) else [str(day)], (split, day)) for day in days]

    def play(self, method: Method, instances: tuple[Split, DayName]) -> Columns:
        """Besides the day's outcome, it gives counts by hour and by zone, for the charts."""
        split, name = instances
        day = self.problem.named_day(name, self.seed, split)
        started_s = time.perf_counter()
        log = checked_log(method[name] if isinstance(method, Mapping) else method, day)
        seconds = time.perf_counter() - started_s
        requests, served = day.requests, log.rides["vehicle"] != NOBODY
        hour = (requests["requested_s"] // 3600).astype(int)
        wait_s = log.rides["pickup_s"] - requests["requested_s"]
        lost_in = requests["origin_zone"][~served]
        outcome = Outcome.of(day, log)
        return {
            "cost": -outcome.profit,
            "feasible": True,  # a log that the checker refuses ends the run
            "seconds": seconds,
            **outcome._asdict(),
            "requests_by_hour": [np.bincount(hour, minlength=HOURS)],
            "served_by_hour": [np.bincount(hour[served], minlength=HOURS)],
            "wait_s_by_hour": [np.bincount(hour[served], wait_s[served], HOURS)],
            "lost_by_zone": [np.bincount(lost_in, minlength=day.city.zones)],
        }

    def may_be_chosen(self, method: str) -> bool:
        return method not in NEVER_CHOSEN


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
