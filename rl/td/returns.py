"""TD(λ) targets for the value of one more unit, by one pass backwards through an episode.

An episode records the options that one more unit would have had, at each step, place and level of
its stock. An option gives a reward, and leads to a later state s'. With V the network's estimate,
the λ-return of a state s follows from that of s':

    G(s) = reward + λ * G(s') + (1 - λ) * V(s')

The option is the one that looked best by the network's forecast at the time. To choose it by G
would credit the unit with hindsight, and overestimate every value.

G is mostly the rest of the day's earnings, which would swamp the differences between places that
decide a match. So it is split in two. Its mean over all places and levels falls from step to step,
and that fall is the price of time. What remains is a state's relative worth. The network estimates
both, but only the relative worth is bootstrapped: the mean always comes from the episode itself.
"""

import numpy as np

from data.compiled import kernel
from sim.decisions.values import HORIZONS, Experience, Forecast, ValueNetwork


def lambda_returns(experience: Experience, network: ValueNetwork, trace: float) -> Forecast:
    """The forecast that the network should have made at each step of an episode.

    Every state after the episode's end is worth zero.

    Args:
        trace: TD's λ, the weight of a successor's own return against the network's estimate.
    """
    worth = network(experience.observations).worth
    steps, places, _, levels = worth.shape
    returns = np.zeros((steps + HORIZONS[-1], places, levels), np.float32)
    means = np.zeros(len(returns))
    _back_up(experience.options, worth, np.array(HORIZONS), trace, returns, means)
    ahead = np.arange(steps)[:, None] + HORIZONS  # (step, horizon): the step that is forecast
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
    """Fill `means` with each step's mean return, and `returns` with the returns relative to it.

    An option may end between two steps, and between two levels. Values are then interpolated.
    """
    steps, places, levels, _ = options.shape
    blended = np.zeros((len(returns), places, levels), np.float32)  # λ G + (1 - λ) V, relative
    totals = np.zeros((places, levels))  # this step's returns, with their mean still in them
    for step in range(steps - 1, -1, -1):
        for place in range(places):
            for level in range(levels):
                best = -np.inf
                for option in options[step, place, level]:
                    if option.reward == -np.inf:
                        continue
                    end = min(step + max(option.steps, 1.0), len(means) - 1.0)
                    before_end = min(int(end), len(means) - 2)
                    # The reward, and the mean return from the option's end on.
                    gain = option.reward + means[before_end]
                    gain += (end - before_end) * (means[before_end + 1] - means[before_end])
                    horizon = _fractional_index(horizons, end - step)
                    expected = gain + _bilinear(worth[step, option.place], horizon, option.level)
                    if expected > best:
                        best = expected
                        realised = _bilinear(blended[:, option.place], end, option.level)
                        totals[place, level] = gain + realised
        means[step] = totals.mean()
        for place in range(places):
            for level in range(levels):
                relative = totals[place, level] - means[step]
                returns[step, place, level] = relative
                blended[step, place, level] = (
                    trace * relative + (1 - trace) * worth[step, place, 0, level]
                )


@kernel(allocates=False)
def _fractional_index(knots: np.ndarray, value: float) -> float:
    """Where `value` lies among the rising `knots`. Among (0, 2, 4, 8), 6 lies at 2.5."""
    for index in range(1, len(knots)):
        if value < knots[index]:
            return index - (knots[index] - value) / (knots[index] - knots[index - 1])
    return len(knots) - 1.0


@kernel(allocates=False)
def _bilinear(table: np.ndarray, row: float, column: float) -> float:
    """The table's value at a fractional row and column, by bilinear interpolation."""
    top, left = int(row), int(column)
    bottom, right = min(top + 1, table.shape[0] - 1), min(left + 1, table.shape[1] - 1)
    upper = table[top, left] + (column - left) * (table[top, right] - table[top, left])
    lower = table[bottom, left] + (column - left) * (table[bottom, right] - table[bottom, left])
    return upper + (row - top) * (lower - upper)
