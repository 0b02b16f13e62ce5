"""Play policies on the same days, check each log, and measure it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.results import Results
from pipelines.rides.policies import policy_named
from pipelines.rides.simulation import checked_log
from pipelines.study.experiment import Batch, Columns, Experiment, Split
from pipelines.study.training import Trained
from sim.rides.model import NOBODY, Outcome
from sim.rides.policies import RidePolicy
from sim.rides.problem import DayName, Problem
from sim.rides.training.objective import OBJECTIVE

HOURS = 24
VALIDATION_DAYS = 3
NEVER_CHOSEN = ("pgn",)  # it is `nearest`, solved slowly and inexactly

# One policy for all days; or, where baselines are cross-tuned, a policy for each day.
PolicyForDays = RidePolicy | Mapping[DayName, RidePolicy]


@dataclass
class RidesExperiment(Experiment[PolicyForDays, tuple[Split, DayName]]):
    problem: Problem
    policies: Mapping[str, PolicyForDays]  # those that do not train; the baseline is first
    days: Sequence[DayName]  # the test's days
    seed: int

    objective = OBJECTIVE

    def __post_init__(self) -> None:
        self.name = f"rides with {self.problem.vehicles} vehicles"

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[PolicyForDays]]:
        """Trained policies are read back from their files, so what is tested is what is shipped."""
        methods = {name: [policy] for name, policy in self.policies.items()}
        for each in trained:
            methods.setdefault(each.name, []).append(policy_named(str(each.path), self.problem))
        return methods

    def batches(self, split: Split, parts: int) -> list[Batch[tuple[Split, DayName]]]:
        """Each day is a batch of its own, however many parts are asked for."""
        days = self.days if split == "test" else range(VALIDATION_DAYS)
        return [Batch([day] if isinstance(day, int) else [str(day)], (split, day)) for day in days]

    def play(self, method: PolicyForDays, instances: tuple[Split, DayName]) -> Columns:
        """Besides the day's outcome, it gives counts by hour and by zone, for the charts."""
        split, name = instances
        day = self.problem.named_day(name, self.seed, split)
        policy = method[name] if isinstance(method, Mapping) else method
        started_s = time.perf_counter()
        log = checked_log(policy, day)
        seconds = time.perf_counter() - started_s
        requests = day.requests
        served = log.rides["vehicle"] != NOBODY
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
    """One method's outcome over all its days, as a mean over its training seeds.

    Amounts are summed over the days. Shares and waits are over all the days' riders together.
    """
    requests = days["requests"]
    seeds = len(set(days["seed"].tolist()))
    served = requests * days["served_pct"]
    return Outcome(
        requests=int(requests.sum()) // seeds,
        served_pct=float(served.sum() / requests.sum()),
        profit=float(days["profit"].sum() / seeds),
        mean_wait_s=float(served @ days["mean_wait_s"] / max(served.sum(), 1)),
        empty_km=float(days["empty_km"].sum() / seeds),
        long_served_pct=float(np.average(days["long_served_pct"], weights=requests)),
    )
