"""The adjustments that a learned controller chooses from, and their features.

A candidate pairs one of three mixes of moves with one of five factors for the temperature. No
feature names a move or has a unit, so one trained controller can serve any problem.
"""

from itertools import product

import numpy as np

from rl.search.chain import EVALUATED, GAIN, IMPROVED, MADE, TRIED
from rl.search.control.by_gain import shares_by_gain
from rl.search.control.controller import Adjustment
from rl.search.control.statistics import MoveStatistics
from sim.decisions.view import Layout

SEGMENTS = 10
TEMPERATURE_FACTORS = (1.0, 0.4, 0.65, 1.5, 2.5)
MIXES = ("fixed", "by_gain", "even_work")

# Trained controllers store these names. All but the two flags and `progress` are logarithms.
FEATURES = (
    # These describe the candidate.
    "warmth",  # its factor for the temperature
    "by_gain",  # a flag for the mix that follows the recent gains
    "even_work",  # a flag for the mix that gives every move the same work
    "gain_rate",  # the recent gain per work that its mix would have had, over the fixed mix's
    "made_rate",  # the same for the number of moves made
    # These describe the search, and are the same for all candidates.
    "progress",
    "steps_each",  # the whole budget's steps for each variable
    "size",  # the number of variables
    "weighed",  # the share of the proposals that were possible
    "accepted",  # the share of those that were made
    "improvement",  # the mean improvement, over the problem's `heavy_move`
)
LAYOUT = Layout(FEATURES, len(TEMPERATURE_FACTORS) * len(MIXES))
ALL_OPEN = np.ones(LAYOUT.most_candidates, bool)


def candidates(statistics: MoveStatistics, progress: float) -> tuple[list[Adjustment], np.ndarray]:
    """The adjustments, and a row of features for each. The first is the search with no control."""
    mixes = statistics.fixed_shares, shares_by_gain(statistics), 1 / statistics.work_per_try
    yields = np.column_stack([statistics.per_work(GAIN), statistics.per_work(MADE)])
    rates = np.log(np.array([statistics.work_shares(mix) for mix in mixes]) @ yields + 1e-12)
    counts = statistics.recent.sum(axis=0) + 1
    search_features = np.log(
        [
            statistics.expected_steps / statistics.size,
            statistics.size,
            counts[EVALUATED] / counts[TRIED],
            counts[MADE] / counts[EVALUATED],
            counts[GAIN] / counts[IMPROVED] / max(statistics.heavy_move, 1),
        ]
    )
    adjustments = []
    rows = []
    for (mix, name), factor in product(enumerate(MIXES), TEMPERATURE_FACTORS):
        adjustments.append(Adjustment(mixes[mix], factor))
        flags = name == "by_gain", name == "even_work"
        rows.append([np.log(factor), *flags, *(rates[mix] - rates[0]), progress, *search_features])
    return adjustments, np.array(rows)
