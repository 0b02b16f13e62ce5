"""Turn what a user calls a policy into one that plays, and tune those that do not learn."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from cluster import Pool
from data.errors import InputError, suggestion
from matching.distances import great_circle_km
from pipelines.console import log
from sim.rides.model import Day
from sim.rides.policies import BASELINES, BatchPolicy, Priced, Rebalance, RidePolicy, tune
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.policies.pgn import Pgn
from sim.rides.policies.values import ValuePolicy
from sim.rides.problem import DayName, Problem

BASELINE = "rebalance"
ALWAYS_COMPARED = ("nearest", BASELINE)
BUILT_IN: dict[str, type[BatchPolicy]] = {**BASELINES, "pgn": Pgn}
TUNING_REQUESTS, MOST_TUNING_DAYS = 20_000, 3  # small days are noisy, so several are played
CITY_KM = 50.0
WHOLE = "whole"  # how much of a day a policy has learnt from


def policy_named(name: str, problem: Problem) -> RidePolicy:
    """A built-in policy with its default settings, or a trained file that fits the city."""
    if name in BUILT_IN:
        return BUILT_IN[name]()
    if not (path := Path(name)).is_file():
        raise InputError(f"{name!r} is no file and no policy; {suggestion(name, BUILT_IN)}")
    if path.suffix == FormulaPolicy.SUFFIX:
        formula, here = FormulaPolicy.load(path), _centre(problem)
        if great_circle_km(np.array(formula.about.get("centre", here)), here) > CITY_KM:
            raise InputError(f"{path} was trained in another city; train one on these trips")
        return formula
    (policy := ValuePolicy.load(path)).check(problem, path)
    return policy


def tuned(
    policies: dict[str, RidePolicy], days: Sequence[Day], pool: Pool, trials: int
) -> dict[str, RidePolicy]:
    """With the baseline fitted to these days, and `priced` fitted from where that ends."""
    if not trials:
        return policies
    days = days[: max(1, round(TUNING_REQUESTS / len(days[0].requests)))]
    log.info("Tuning %s in %d trials", BASELINE, trials)
    fitted: dict[str, RidePolicy] = {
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


def days_seen(policy: RidePolicy, problem: Problem, days: Sequence[DayName]) -> int:
    """How many of these days, real or drawn for a test, have trips that the policy learnt from."""
    demand, seen = problem.demand, getattr(policy, "about", {}).get("days", {})

    def is_seen(day: DayName) -> bool:
        if isinstance(day, date):
            return demand.fingerprint(day) in seen
        source = demand.dates["test"][day % len(demand.dates["test"])]
        part = seen.get(demand.fingerprint(source))
        return part == WHOLE or (part is not None and demand.is_split_by_date)

    return sum(map(is_seen, days))


def with_days_learnt(about: dict[str, Any], problem: Problem) -> dict[str, Any]:
    """What a policy's file says of its training, once it has learnt from this problem too."""
    demand = problem.demand
    days = map(demand.fingerprint, [*demand.dates["train"], *demand.dates["validation"]])
    learnt = dict.fromkeys(days, WHOLE if demand.is_split_by_date else "all but its test trips")
    earlier = about.get("days", {})
    learnt = earlier | learnt | {day: part for day, part in earlier.items() if part == WHOLE}
    return about | {"days": learnt, "centre": _centre(problem).tolist()}


def _centre(problem: Problem) -> np.ndarray:
    return np.median(problem.city.points(problem.city.zone_place), axis=0)
