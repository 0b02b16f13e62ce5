"""Tune the baselines for the real days of a file, each on other days than the one it plays."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from cluster import Pool
from pipelines.rides.policies import BASELINE, MOST_TUNING_DAYS, RidePolicy, days_seen, tuned
from sim.rides.policies.values import ValuePolicy
from sim.rides.problem import DayName, Problem


def fitted_elsewhere(
    problem: Problem,
    policies: dict[str, RidePolicy],
    days: Sequence[DayName],
    trials: int,
    pool: Pool,
    seed: int,
) -> dict[DayName, dict[str, RidePolicy]]:
    """For each day, the policies with their baselines tuned on trips that are not that day's.

    A file's days fall into two halves, and each is tuned on the other. A single day has no other,
    and gets the baseline that a trained policy was measured against, or else the default settings.
    """
    whole = problem.demand.whole_days
    if len(whole) == 1:
        trained = (each for each in policies.values() if isinstance(each, ValuePolicy))
        unseen = [each.baseline for each in trained if not days_seen(each, problem, days)]
        return dict.fromkeys(days, policies | {BASELINE: [*unseen, policies[BASELINE]][0]})

    def tuned_on(half: list[date]) -> dict[str, RidePolicy]:
        demand = replace(problem.demand, days={day: problem.demand.days[day] for day in half})
        typical = sorted(half, key=lambda day: day.weekday() >= 5)[:MOST_TUNING_DAYS]
        played = [replace(problem, demand=demand).real_day(day, seed) for day in typical]
        return tuned(policies, played, pool, trials)

    on_even, on_odd = tuned_on(whole[::2]), tuned_on(whole[1::2])
    return {day: on_odd if day in whole[::2] else on_even for day in days}
