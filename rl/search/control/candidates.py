"""The settings that a learned controller chooses from, with features that name no move or unit."""

from itertools import product

import numpy as np

from rl.search.chain import GAIN, IMPROVED, MADE, TRIED, WEIGHED
from rl.search.control.by_gain import shares_by_gain
from rl.search.control.controller import Setting
from rl.search.control.ledger import Ledger
from sim.decisions.view import Layout

STRETCHES = 10
WARMTHS = (1.0, 0.4, 0.65, 1.5, 2.5)
MIXES = ("fixed", "by_gain", "even_work")
FEATURES = (
    # Of a candidate. All but the flags and the progress are logarithms.
    "warmth",
    "by_gain",
    "even_work",
    "gain_rate",  # that the mix would have had of late, over that of the fixed shares
    "made_rate",  # likewise, in moves made
    # Of the search.
    "progress",
    "steps_each",  # in the whole budget, for each thing to place
    "size",
    "weighed",  # the share of the proposals that had a cost
    "accepted",  # the share of those that were made
    "improvement",  # the mean one, over the cost of a heavy move
)
LAYOUT = Layout(FEATURES, len(WARMTHS) * len(MIXES))
ALL_OPEN = np.ones(LAYOUT.most_candidates, bool)


def candidates(ledger: Ledger, progress: float) -> tuple[list[Setting], np.ndarray]:
    """The settings, and a row of features for each. The first changes nothing."""
    mixes = ledger.fixed_shares, shares_by_gain(ledger), 1 / ledger.work_per_try
    yields = np.column_stack([ledger.per_work(GAIN), ledger.per_work(MADE)])
    rates = np.log(np.array([ledger.work_shares(mix) for mix in mixes]) @ yields + 1e-12)
    sums = ledger.recent.sum(0) + 1
    search = np.log(
        [
            ledger.expected_steps / ledger.size,
            ledger.size,
            sums[WEIGHED] / sums[TRIED],
            sums[MADE] / sums[WEIGHED],
            sums[GAIN] / sums[IMPROVED] / max(ledger.heavy_move, 1),
        ]
    )
    pairs = list(product(range(len(mixes)), WARMTHS))
    rows = [
        [np.log(warmth), mix == 1, mix == 2, *(rates[mix] - rates[0]), progress, *search]
        for mix, warmth in pairs
    ]
    return [Setting(mixes[mix], warmth) for mix, warmth in pairs], np.array(rows)
