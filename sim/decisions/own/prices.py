"""Keep bounds on the means of measures by giving each measure a price (Lagrangian relaxation).

Learners minimise the cost plus each price times the measure's shortfall. After each validation, a
price rises if the candidate broke its bound and falls if it kept it, by ever smaller factors. The
candidates thus gather around the bound, and selection keeps the cheapest on the right side of it.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sim.decisions.problem import Bound

FIRST_STEP = math.log(3)  # of a price's logarithm


def first_prices(bounds: Sequence[Bound], outcomes: np.ndarray) -> tuple[float, ...]:
    """From outcomes under several rules: a usual change in a measure weighs as one in the cost."""
    cost = outcomes["cost"]
    cost_spread = float(cost.std()) or abs(float(cost.mean())) or 1.0
    spreads = (outcomes[bound.measure].std() or abs(bound.limit) or 1.0 for bound in bounds)
    return tuple(cost_spread / float(spread) for spread in spreads)


def adjusted_prices(
    bounds: Sequence[Bound], first: Sequence[float], history: Sequence[Mapping[str, float]]
) -> tuple[float, ...]:
    """They follow from the validations so far, so a resumed run has the same."""
    prices = []
    for bound, price in zip(bounds, first, strict=True):
        turns, last_direction = 0, 0
        for figures in history:
            direction = 1 if figures[bound.key] > 0 else -1
            turns += direction == -last_direction
            price *= math.exp(direction * FIRST_STEP / math.sqrt(1 + turns))
            last_direction = direction
        prices.append(price)
    return tuple(float(np.clip(p, 1e-4 * f, 1e6 * f)) for p, f in zip(prices, first, strict=True))
