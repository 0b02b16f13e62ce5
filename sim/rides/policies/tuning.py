"""Fit a policy's settings to some days, by a pattern search over their logarithms."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from data import InputError
from sim.rides.model import Day, Outcome
from sim.rides.policies.base import Policy

P = TypeVar("P", bound=Policy)
Map = Callable[[Callable[[Any], float], list[Any]], Iterable[float]]

FIRST_FACTOR = 1.6
NOISE = 2e-4  # of the profit: any change moves it by about this much


def mean_profit(policy: Policy, days: Sequence[Day]) -> float:
    return float(np.mean([Outcome.of(day, policy.play(day)).profit for day in days]))


def tune(policy: P, days: Sequence[Day], map_: Map = map, trials: int = 60) -> P:
    """The most profitable of about `trials` settings, starting from the policy's own.

    Each setting in turn is tried larger and smaller, side by side, and goes on the way that paid.
    The steps shrink after each round.
    """
    profit_of = partial(mean_profit, days=days)
    names = (("charge_to", "charge_below") if days[0].chargers else ()) + policy.TUNED
    if not names:
        return policy
    (profit,), factor = map_(profit_of, [policy]), FIRST_FACTOR
    while trials > 0:
        for name in names:
            factors = [factor, 1 / factor]
            while trials > 0:
                tried = _scaled(policy, name, factors)
                profits, trials = list(map_(profit_of, list(tried.values()))), trials - len(tried)
                if max(profits, default=profit) <= profit + NOISE * abs(profit):
                    break
                profit, best = max(zip(profits, tried, strict=True))
                policy, step = tried[best], factor if best > 1 else 1 / factor
                factors = [step, step**2]
        factor **= 0.6
    return policy


def _scaled(policy: P, name: str, factors: list[float]) -> dict[float, P]:
    """Without those that leave the setting's range. A switch has only its other position."""
    if isinstance(is_on := getattr(policy, name), bool):
        return {factors[0]: policy.override(**{name: not is_on})}
    scaled = {}
    for factor in factors:
        with suppress(InputError):
            scaled[factor] = policy.override(**{name: getattr(policy, name) * factor})
    return scaled
