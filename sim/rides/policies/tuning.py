"""Fit a policy's settings to some days, by a coordinate search with multiplicative steps."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np

from data import InputError
from sim.rides.model import Day
from sim.rides.outcome import Outcome
from sim.rides.policies.base import BatchPolicy

P = TypeVar("P", bound=BatchPolicy)
Map = Callable[[Callable[[P], float], list[P]], Iterable[float]]  # `map`, or a parallel one

FIRST_FACTOR = 1.6  # by which a setting is multiplied or divided, in the first round
SHRINKING = 0.6  # after each round, the factor is raised to this power
NOISE = 2e-4  # any change moves the profit by about this share, so a smaller gain does not count


def mean_profit(policy: BatchPolicy, days: Sequence[Day]) -> float:
    return float(np.mean([Outcome.of(day, policy.play(day)).profit for day in days]))


def tune(policy: P, days: Sequence[Day], map_: Map[P] = map, trials: int = 60) -> P:
    """The most profitable of about `trials` variants, starting from the policy's own settings.

    Each setting in turn is tried larger and smaller. If one of the two pays, the search goes on in
    that direction until it gains no more. Steps shrink after each round through the settings.
    """
    names = policy.TUNED
    if days[0].chargers:
        names = ("charge_to", "charge_below", *names)
    if not names:
        return policy
    profit_of = partial(mean_profit, days=days)
    [profit] = map_(profit_of, [policy])
    factor = FIRST_FACTOR
    while trials > 0:
        for name in names:
            factors = [factor, 1 / factor]
            while trials > 0:
                variants = _variants(policy, name, factors)
                profits = list(map_(profit_of, list(variants.values())))
                trials -= len(variants)
                if max(profits, default=profit) <= profit + NOISE * abs(profit):
                    break
                profit, best_factor = max(zip(profits, variants, strict=True))
                policy = variants[best_factor]
                step = factor if best_factor > 1 else 1 / factor
                factors = [step, step**2]
        factor **= SHRINKING
    return policy


def _variants(policy: P, name: str, factors: list[float]) -> dict[float, P]:
    """The policy with one setting multiplied by each factor that keeps it within its bounds.

    A boolean setting has a single variant, in which it is flipped.
    """
    value = getattr(policy, name)
    if isinstance(value, bool):
        return {factors[0]: policy.override(**{name: not value})}
    variants = {}
    for factor in factors:
        with suppress(InputError):
            variants[factor] = policy.override(**{name: value * factor})
    return variants
