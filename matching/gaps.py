"""How far a method is from the optimum. No penalty constant enters any of these figures."""

import math
from collections.abc import Iterable

import numpy as np

from matching.instances import Flags, Floats
from matching.validator import Outcomes


def is_short(outcomes: Outcomes, optimum: Outcomes) -> Flags:
    """Where a plan breaks a constraint, or serves or charges fewer than the optimum does."""
    misses = (outcomes.served < optimum.served) | (outcomes.charging < optimum.charging)
    return misses | ~outcomes.feasible


def comparable(methods: Iterable[Outcomes], optimum: Outcomes) -> Flags:
    """Where no method is short. Elsewhere a method could look cheap by doing less."""
    return ~np.any([is_short(outcomes, optimum) for outcomes in methods], axis=0)


def short_pct(outcomes: Outcomes, optimum: Outcomes) -> float:
    return 100 * float(is_short(outcomes, optimum).mean())


def gap_pct(values: Floats, optimal_values: Floats, among: Flags) -> float:
    """Summed excess over summed |optimum|; NaN where there is nothing to divide by."""
    total = float(np.abs(optimal_values[among]).sum())
    return 100 * float((values - optimal_values)[among].sum()) / total if total else math.nan
