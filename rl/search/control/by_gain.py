"""Probability matching: give each move work in proportion to its recent gain per unit of work."""

import numpy as np

from rl.search.chain import GAIN
from rl.search.control.controller import Adjustment, ChooseAdjustment
from rl.search.control.statistics import MoveStatistics

# This share of the work follows the fixed shares, so that a move which has stopped paying is still
# tried, and can show that it pays again.
EXPLORATION_SHARE = 0.25


class ByGain:
    segments = 50

    def start(self) -> ChooseAdjustment:
        return lambda statistics, progress: Adjustment(shares_by_gain(statistics))


def shares_by_gain(statistics: MoveStatistics) -> np.ndarray:
    """Each move's relative share of the steps."""
    rates = statistics.per_work(GAIN)
    if not rates.any():
        return statistics.fixed_shares
    fixed_work = statistics.work_shares(statistics.fixed_shares)
    work = EXPLORATION_SHARE * fixed_work + (1 - EXPLORATION_SHARE) * rates / rates.sum()
    return work / statistics.work_per_try
