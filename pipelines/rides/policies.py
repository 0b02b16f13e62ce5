"""Turn what a user calls a policy into one that plays, and tune those that do not learn."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from cluster import Pool
from data.errors import InputError, suggestion
from pipelines.console import log
from sim.rides.model import Day, Log
from sim.rides.policies import BASELINES, Policy, Priced, Rebalance, tune
from sim.rides.policies.pgn import Pgn
from sim.rides.problem import Problem
from sim.rides.values import ValuePolicy

BASELINE = "rebalance"
ALWAYS_COMPARED = ("nearest", BASELINE)
BUILT_IN: dict[str, type[Policy]] = {**BASELINES, "pgn": Pgn}
TUNING_REQUESTS, MOST_TUNING_DAYS = 20_000, 3  # small days are noisy, so several are played

P = TypeVar("P", bound=Policy)


class Playable(Protocol):
    def play(self, day: Day) -> Log: ...


def policy_named(name: str, problem: Problem) -> Playable:
    """A built-in policy with its default settings, or a trained file that fits the city."""
    if name in BUILT_IN:
        return BUILT_IN[name]()
    if not (path := Path(name)).is_file():
        raise InputError(f"{name!r} is no file and no policy; {suggestion(name, BUILT_IN)}")
    (policy := ValuePolicy.load(path)).check(problem, path)
    return policy


def tuned(
    policies: dict[str, Playable], days: Sequence[Day], pool: Pool, trials: int
) -> dict[str, Playable]:
    """With the baseline fitted to these days, and `priced` fitted from where that ends."""
    if not trials:
        return policies
    days = days[: max(1, round(TUNING_REQUESTS / len(days[0].requests)))]
    log.info("Tuning %s in %d trials", BASELINE, trials)
    fitted: dict[str, Playable] = {
        BASELINE: (baseline := tune(Rebalance(), days, pool.map, trials))
    }
    if "priced" in policies:
        log.info("Tuning priced in %d trials", trials)
        fitted["priced"] = tune(
            Priced(**baseline.model_dump(exclude_unset=True)), days, pool.map, trials
        )
    return policies | fitted


def tuning_days(problem: Problem, seed: int) -> list[Day]:
    return [problem.day("train", index, seed) for index in range(MOST_TUNING_DAYS)]


def days_seen(policy: Playable, problem: Problem, days: Sequence[object]) -> int:
    """How many of these real days lent trips to the policy's training."""
    seen = policy.about.get("days", ()) if isinstance(policy, ValuePolicy) else ()
    demand = problem.demand
    return sum(demand.fingerprint(day) in seen for day in demand.days if day in days)
