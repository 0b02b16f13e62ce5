"""Tune the baselines, always on other trips than those that they are then tested on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import cast

from cluster import Pool
from pipelines.console import log
from pipelines.rides.policies import BASELINE
from pipelines.rides.seen_days import days_seen
from sim.rides.model import Day
from sim.rides.policies import Priced, Rebalance, RidePolicy, tune
from sim.rides.policies.own import OwnPolicy
from sim.rides.policies.values import ValuePolicy
from sim.rides.problem import DayName, Problem

# A small day is noisy, so each trial plays days until it has had about this many requests.
TUNING_REQUESTS = 20_000
MOST_TUNING_DAYS = 3

Policies = dict[str, RidePolicy]  # by name


def tuned(policies: Policies, days: Sequence[Day], pool: Pool, trials: int) -> Policies:
    """The policies, with the baseline fitted to these days, and `priced` fitted from there on."""
    if not trials:
        return policies
    days = days[: max(1, round(TUNING_REQUESTS / len(days[0].requests)))]
    log.info("Tuning %s in %d trials", BASELINE, trials)
    baseline = tune(Rebalance(), days, pool.map, trials)
    fitted: Policies = {BASELINE: baseline}
    if "priced" in policies:
        log.info("Tuning priced in %d trials", trials)
        start = Priced(**baseline.model_dump(exclude_unset=True))
        fitted["priced"] = tune(start, days, pool.map, trials)
    return policies | fitted


def with_tuned_rebalancing(policies: Policies) -> Policies:
    """A user's own policy only scores pairs, so for the rest it gets the baseline's settings."""
    baseline = cast(Rebalance, policies[BASELINE])
    return {
        name: policy.rebalancing_as(baseline) if isinstance(policy, OwnPolicy) else policy
        for name, policy in policies.items()
    }


def tuning_days(problem: Problem, seed: int) -> list[Day]:
    """The days to tune on, where the test is on the test split."""
    return [problem.day("train", index, seed) for index in range(MOST_TUNING_DAYS)]


def cross_tuned(
    problem: Problem,
    policies: Policies,
    days: Sequence[DayName],
    trials: int,
    pool: Pool,
    seed: int,
) -> dict[DayName, Policies]:
    """The policies for each real day, where the test is on all the days of a file.

    This is two-fold cross-validation: the even days play what was tuned on the odd days, and the
    other way round. A file with one day has nothing else to tune on.
    """
    whole = problem.demand.whole_days
    if len(whole) == 1:
        baseline = _baseline_for_sole_day(problem, policies, days)
        return dict.fromkeys(days, policies | {BASELINE: baseline})

    def tuned_on(half: list[date]) -> Policies:
        demand = replace(problem.demand, days={day: problem.demand.days[day] for day in half})
        weekdays_first = sorted(half, key=lambda day: day.weekday() >= 5)
        halved = replace(problem, demand=demand)  # so that its forecasts use this half alone
        played = [halved.real_day(day, seed) for day in weekdays_first[:MOST_TUNING_DAYS]]
        return tuned(policies, played, pool, trials)

    even, odd = whole[::2], whole[1::2]
    tuned_on_even = tuned_on(even)
    tuned_on_odd = tuned_on(odd)
    return {day: tuned_on_odd if day in even else tuned_on_even for day in days}


def _baseline_for_sole_day(
    problem: Problem, policies: Policies, days: Sequence[DayName]
) -> RidePolicy:
    """The tuned baseline in a policy that was trained on other days, or else the untuned one."""
    for policy in policies.values():
        if isinstance(policy, ValuePolicy) and not days_seen(policy, problem, days):
            return policy.baseline
    return policies[BASELINE]
