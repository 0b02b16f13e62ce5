"""Choose under uncertainty, by playing a few candidates on the same sample of futures."""

import math

import numpy as np

from sim.decisions.own.repeatability import all_generators_restored
from sim.decisions.own.search.rollouts import Choice, Rollouts

COMPARED = 4  # candidates
FEWEST_FUTURES = 4
SURE = 1.5  # standard errors, by which a candidate must beat the policy's own pick


def best_on_average(choice: Choice, rollouts: Rollouts) -> int:
    """A row. All candidates meet the same futures, so luck cancels out of their differences."""
    episode = choice.episode
    rows = rollouts.ranked(choice)[: min(COMPARED, max(2, rollouts.most // FEWEST_FUTURES))]
    if rollouts.is_out_of_time(episode.decisions):
        return rows[0]
    costs: list[list[float]] = []
    with all_generators_restored():
        while len(costs) < FEWEST_FUTURES or (
            len(costs) < rollouts.most // len(rows)
            and not rollouts.is_out_of_time(episode.decisions)
        ):
            future = rollouts.new_future()
            costs.append([rollouts.cost(episode, row, future) for row in rows])
    gains = np.array(costs)[:, :1] - costs
    sure_gains = gains.mean(axis=0) - SURE * gains.std(axis=0, ddof=1) / math.sqrt(len(gains))
    return rows[sure_gains.argmax()]
