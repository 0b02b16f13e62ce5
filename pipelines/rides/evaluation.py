"""Compare policies with no training, on every day of a file or on drawn test days."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from cluster import Pool
from pipelines.report import Section
from pipelines.rides.policies import (
    BASELINE,
    MOST_TUNING_DAYS,
    Playable,
    days_seen,
    tuned,
    tuning_days,
)
from pipelines.rides.section import rides_section
from pipelines.rides.trials import DayTrials, Game
from pipelines.trials import compare
from sim.rides.bound import profit_bound
from sim.rides.problem import DayName, Problem
from sim.rides.values import ValuePolicy


def evaluate(
    problem: Problem,
    policies: dict[str, Playable],
    judged: Sequence[str],
    days: Sequence[DayName],
    tuning_trials: int,
    pool: Pool,
    seed: int,
    with_charts: bool,
) -> Section:
    fitted = fitted_elsewhere(problem, policies, days, tuning_trials, pool, seed)
    games = [Game(name, 0, fitted[day][name], day) for name in policies for day in days]
    test = compare(trials := DayTrials(problem, games, seed), pool)
    seen = {name: days_seen(policy, problem, days) for name, policy in policies.items()}
    bound = bound_on(problem, days, pool, seed)
    untuned = BASELINE if fitted[days[0]][BASELINE] is policies[BASELINE] else None
    return rides_section(trials, test, judged or ["nearest"], seen, bound, with_charts, untuned)


def bound_on(problem: Problem, days: Sequence[DayName], pool: Pool, seed: int) -> float:
    return sum(pool.map(_bound, days, problem, seed))


def _bound(day: DayName, problem: Problem, seed: int) -> float:
    return profit_bound(problem.named_day(day, seed))


def fitted_elsewhere(
    problem: Problem,
    policies: dict[str, Playable],
    days: Sequence[DayName],
    trials: int,
    pool: Pool,
    seed: int,
) -> dict[DayName, dict[str, Playable]]:
    """For each day, the policies with their baselines tuned on trips that are not that day's.

    A file's days fall into two halves, and each is tuned on the other. A single day has no other,
    and gets the baseline that a trained policy was measured against, or else the default settings.
    """
    if not isinstance(days[0], date):
        return dict.fromkeys(days, tuned(policies, tuning_days(problem, seed), pool, trials))
    whole = problem.demand.whole_days
    if len(whole) == 1:
        trained = (each for each in policies.values() if isinstance(each, ValuePolicy))
        unseen = [each.baseline for each in trained if not days_seen(each, problem, days)]
        return dict.fromkeys(days, policies | {BASELINE: [*unseen, policies[BASELINE]][0]})

    def tuned_on(half: list[date]) -> dict[str, Playable]:
        demand = replace(problem.demand, days={day: problem.demand.days[day] for day in half})
        typical = sorted(half, key=lambda day: day.weekday() >= 5)[:MOST_TUNING_DAYS]
        played = [replace(problem, demand=demand).real_day(day, seed) for day in typical]
        return tuned(policies, played, pool, trials)

    on_even, on_odd = tuned_on(whole[::2]), tuned_on(whole[1::2])
    return {day: on_odd if day in whole[::2] else on_even for day in days}
