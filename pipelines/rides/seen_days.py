"""Record in a policy's file which days it has learnt from, so that a test on them can say so.

The record is the policy's `about`. Its `days` maps each day's fingerprint to the part of that day
which was used, and its `centre` is the latitude and longitude of the city.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np

from matching.distances import great_circle_km
from sim.rides.policies import RidePolicy
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.problem import DayName, Problem

WHOLE_DAY = "whole"
PART_OF_DAY = "all but its test trips"
SAME_CITY_KM = 50.0


def with_days_learnt(about: Mapping[str, Any], problem: Problem) -> dict[str, Any]:
    """The record, extended by this problem's training and validation days."""
    demand = problem.demand
    part = WHOLE_DAY if demand.is_split_by_date else PART_OF_DAY
    days = dict(about.get("days", {}))
    for day in (*demand.dates["train"], *demand.dates["validation"]):
        fingerprint = demand.fingerprint(day)
        if days.get(fingerprint) != WHOLE_DAY:
            days[fingerprint] = part
    return {**about, "days": days, "centre": _centre(problem).tolist()}


def days_seen(policy: RidePolicy, problem: Problem, days: Sequence[DayName]) -> int:
    """How many of these days, real or drawn for a test, have trips that the policy learnt from."""
    demand = problem.demand
    learnt = getattr(policy, "about", {}).get("days", {})

    def is_seen(day: DayName) -> bool:
        if isinstance(day, date):
            return demand.fingerprint(day) in learnt
        test_dates = demand.dates["test"]
        part = learnt.get(demand.fingerprint(test_dates[day % len(test_dates)]))
        if part is None:
            return False
        # A drawn day is fresh only if its trips are the very ones that training held out.
        return part == WHOLE_DAY or demand.is_split_by_date

    return sum(is_seen(day) for day in days)


def is_of_another_city(formula: FormulaPolicy, problem: Problem) -> bool:
    """A formula with no record, such as one that a user wrote, fits any city."""
    if "centre" not in formula.about:
        return False
    return bool(great_circle_km(np.array(formula.about["centre"]), _centre(problem)) > SAME_CITY_KM)


def _centre(problem: Problem) -> np.ndarray:
    return np.median(problem.city.points(problem.city.zone_place), axis=0)
