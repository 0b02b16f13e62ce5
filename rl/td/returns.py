"""TD(λ) targets for the value of one more unit, by one pass backwards through an episode."""

import numpy as np

from data.compiled import kernel
from sim.decisions.values import HORIZONS, Experience, Forecast, ValueNetwork


def lambda_returns(experience: Experience, network: ValueNetwork, trace: float) -> Forecast:
    """What the network should have said at each step. Past the episode's end, all is worthless.

    Args:
        trace: TD's λ: how far a successor's own return is trusted over the network's estimate.
    """
    worth = network(experience.observations).worth
    steps, places, _, levels = worth.shape
    returns = np.zeros((steps + HORIZONS[-1], places, levels), np.float32)
    means = np.zeros(len(returns))
    _back_up(experience.options, worth, np.array(HORIZONS), trace, returns, means)
    ahead = np.arange(steps)[:, None] + HORIZONS
    prices = -np.diff(means[ahead]) / np.diff(HORIZONS)
    return Forecast(returns[ahead].swapaxes(1, 2), prices.astype(np.float32))


@kernel
def _back_up(
    options: np.ndarray,
    worth: np.ndarray,
    horizons: np.ndarray,
    trace: float,
    returns: np.ndarray,
    means: np.ndarray,
) -> None:
    """Fills in each step's mean return, and the returns relative to it.

    An option is picked by what was forecast at the time, and valued by what came after. To pick
    by what came after would credit the unit with hindsight.
    """
    steps, places, levels, _ = options.shape
    blended = np.zeros((len(returns), places, levels), np.float32)
    totals = np.zeros((places, levels))
    for step in range(steps - 1, -1, -1):
        for place in range(places):
            for level in range(levels):
                best = -np.inf
                for option in options[step, place, level]:
                    if option.reward == -np.inf:
                        continue
                    end = min(step + max(option.steps, 1.0), len(means) - 1.0)
                    below = min(int(end), len(means) - 2)
                    gain = option.reward + means[below]
                    gain += (end - below) * (means[below + 1] - means[below])
                    horizon = _position(horizons, end - step)
                    hoped = gain + _between(worth[step, option.place], horizon, option.level)
                    if hoped > best:
                        best = hoped
                        after = _between(blended[:, option.place], end, option.level)
                        totals[place, level] = gain + after
        means[step] = totals.mean()
        for place in range(places):
            for level in range(levels):
                own = returns[step, place, level] = totals[place, level] - means[step]
                blended[step, place, level] = (
                    trace * own + (1 - trace) * worth[step, place, 0, level]
                )


@kernel(allocates=False)
def _position(knots: np.ndarray, value: float) -> float:
    for index in range(1, len(knots)):
        if value < knots[index]:
            return index - (knots[index] - value) / (knots[index] - knots[index - 1])
    return len(knots) - 1.0


@kernel(allocates=False)
def _between(table: np.ndarray, row: float, column: float) -> float:
    top, left = int(row), int(column)
    bottom, right = min(top + 1, table.shape[0] - 1), min(left + 1, table.shape[1] - 1)
    upper = table[top, left] + (column - left) * (table[top, right] - table[top, left])
    lower = table[bottom, left] + (column - left) * (table[bottom, right] - table[bottom, left])
    return upper + (row - top) * (lower - upper)
